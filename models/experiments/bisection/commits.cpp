#include "models/experiments/bisection/commits.h"

#include <QDir>
#include <QMutex>
#include <QRegularExpression>

#include <algorithm>

namespace nightjar {
namespace {

QStringList gitCommand(const QString& repository, const QStringList& arguments) {
    return QStringList{"git", "--no-optional-locks",     "-c", "core.hooksPath=/dev/null",
                       "-c",  "log.showSignature=false", "-C", repository} +
           arguments;
}

ProgramRun runGit(Shell& shell, const QString& repository, const QStringList& arguments) {
    const Launch launch{gitCommand(repository, arguments), {}, {{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}}};
    return shell.run(launch, Shell::Echo::Nothing);
}

/// Empty if git refuses.
QString askGit(Shell& shell, const QString& repository, const QStringList& arguments) {
    const ProgramRun run = runGit(shell, repository, arguments);
    return run.succeeded() ? QString::fromUtf8(run.printed).trimmed() : QString();
}

Candidate candidateOfLine(const QString& line) {
    return {line.section(' ', 0, 0), withoutSecrets(line.section(' ', 1))};
}

void checkOut(const QString& repository, const QString& commit, const QString& tree, Shell& shell) {
    for (const QStringList& arguments : {QStringList{"clone", "-q", "--shared", "--no-checkout", "--", repository, "."},
                                         QStringList{"checkout", "-q", "--detach", commit}}) {
        const ProgramRun run = runGit(shell, tree, arguments);
        if (!run.accident().isEmpty())
            throw EnvironmentError("git could not check out " + commit.left(8) + ": " + run.accident());
        if (!run.succeeded())
            throw Unbuildable("git could not check it out (" + run.endText() + ')');
    }
    if (!QFile::exists(tree + "/.gitmodules"))
        return;
    // Submodules too come from the user's own copies. Any other is left to the set-up.
    for (const QString& entry : askGit(shell, tree, {"ls-files", "--stage", "-z"}).split(QChar(0))) {
        const QString path = '/' + entry.section('\t', 1);
        if (entry.startsWith("160000 ") && QFile::exists(repository + path + "/.git"))
            checkOut(repository + path, entry.section(' ', 1, 1), tree + path, shell);
    }
}

} // namespace

bool locateIn(ProjectCommand& command, const QString& folder, Shell& shell) {
    const QString place = QDir(folder).canonicalPath();
    command.repository = place.isEmpty() ? QString() : askGit(shell, place, {"rev-parse", "--show-toplevel"});
    if (command.repository.isEmpty() && !place.isEmpty() &&
        askGit(shell, place, {"rev-parse", "--is-bare-repository"}) == "true")
        command.repository = place;
    command.folder = command.repository.isEmpty() ? place : QDir(command.repository).relativeFilePath(place);
    return !command.repository.isEmpty();
}

Commit headOf(const QString& repository, Shell& shell) {
    const QString head = askGit(shell, repository, {"log", "-1", "--format=%H %cI"});
    return {webAddressOf(askGit(shell, repository, {"config", "--get", "remote.origin.url"})), head.section(' ', 0, 0),
            parseTimestamp(head.section(' ', 1))};
}

bool hasUncommittedChanges(const QString& repository, Shell& shell) {
    return !askGit(shell, repository, {"status", "--porcelain", "--untracked-files=no"}).isEmpty();
}

std::vector<Candidate> commitsAtHand(const QString& good, const QString& bad) {
    constexpr int patienceMs = 2000;
    static QMutex mutex;
    static QHash<QStringList, std::vector<Candidate>> answers;
    if (!isCommitId(good) || !isCommitId(bad) || good == bad)
        return {};
    const QMutexLocker lock(&mutex);
    for (const QString& repository : knownRepositories()) {
        // Not through a Shell, whose event loop would let the window change under the caller.
        const QStringList command = gitCommand(repository, {"log", "--format=%H %s", good + ".." + bad, "--"});
        if (!answers.contains(command)) {
            QProcess git;
            git.start(command.first(), command.mid(1));
            std::vector<Candidate>& commits = answers[command];
            for (const bool isWhole = git.waitForFinished(patienceMs); isWhole && git.canReadLine();)
                commits.push_back(candidateOfLine(QString::fromUtf8(git.readLine()).trimmed()));
        }
        if (!answers[command].empty())
            return answers[command];
    }
    return {};
}

Candidate Commits::named(const QString& revision, Shell& shell) const {
    const QString id =
        askGit(shell, m_command.repository, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
    if (!isCommitId(id))
        throw InputError(m_command.repository + " has no commit '" + revision + "'; it may have to be fetched");
    return candidateOfLine(askGit(shell, m_command.repository, {"log", "-1", "--format=%H %s", id, "--"}));
}

std::vector<Candidate> Commits::lineFrom(const Candidate& good, const QString& bad, Shell& shell) const {
    const QString log = askGit(shell, m_command.repository,
                               {"log", "--ancestry-path", "--format=%P%x09%H %s", good.id + ".." + bad, "--"});
    QHash<QString, std::pair<Candidate, QStringList>> descendants;
    for (const QString& line : log.split('\n', Qt::SkipEmptyParts)) {
        const Candidate commit = candidateOfLine(line.section('\t', 1));
        descendants.insert(commit.id, {commit, line.section('\t', 0, 0).split(' ')});
    }
    // Along first parents, except where only another leads to the good commit.
    const auto leadsToGood = [&](const QString& id) { return id == good.id || descendants.contains(id); };
    std::vector<Candidate> line;
    for (QString id = bad; descendants.contains(id);) {
        const auto& [commit, parents] = descendants[id];
        line.push_back(commit);
        const auto parent = std::ranges::find_if(parents, leadsToGood);
        id = parent != parents.end() ? *parent : QString();
    }
    if (!line.empty())
        line.push_back(good);
    std::ranges::reverse(line);
    return line;
}

std::vector<Candidate> Commits::between(const QString& good, const QString& bad, Shell& shell) {
    const Candidate first = named(good, shell);
    const Candidate last = named(bad, shell);
    if (first.id == last.id)
        throw InputError("good and bad are the same commit, " + first.shortId());
    std::vector<Candidate> line = lineFrom(first, last.id, shell);
    if (line.empty())
        throw InputError("the good commit " + first.shortId() + " is no ancestor of the bad one, " + last.shortId() +
                         "; start from one that is, such as their merge base");
    return line;
}

std::vector<Candidate> Commits::inside(const Candidate& lastGood, const Candidate& firstBad, Shell& shell) {
    QStringList others = askGit(shell, m_command.repository, {"rev-parse", firstBad.id + "^@"}).split('\n');
    if (others.removeAll(lastGood.id) == 0 || others.size() != 1)
        return {};
    // Where the branch left, and not where it last took the main line in, since its own commits may be older.
    const QString own =
        askGit(shell, m_command.repository, {"rev-list", "--first-parent", others.first(), '^' + lastGood.id, "--"});
    const QString base = askGit(shell, m_command.repository, {"rev-parse", "--verify", own.section('\n', -1) + '^'});
    return own.isEmpty() || base.isEmpty() ? std::vector<Candidate>()
                                           : lineFrom(named(base, shell), others.first(), shell);
}

QString Commits::movedInto(const QString& tree, const QString& text) const {
    // A full path into the checkout would run, or overwrite, the user's own files for every commit. Only a file that no
    // work tree has, such as a virtual environment's interpreter, is meant as it stands.
    const QRegularExpression intoCheckout(R"((?<![\w./-]))" + QRegularExpression::escape(m_command.repository) +
                                          R"((/[^\s'";:|&<>)]*|(?![\w.-])))");
    const QString output = QDir(m_command.repository + '/' + m_command.folder).absoluteFilePath(m_command.output);
    QString moved;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& match : intoCheckout.globalMatch(text)) {
        const QString path = match.captured();
        const bool stays =
            QFileInfo(path).isFile() && !QFile::exists(tree + match.captured(1)) && path != QDir::cleanPath(output);
        moved += text.mid(done, match.capturedStart() - done) + (stays ? path : tree + match.captured(1));
        done = match.capturedEnd();
    }
    return moved + text.mid(done);
}

void Commits::prepare(const Candidate& candidate, const QString& folder, Shell& shell) {
    // A resumed experiment has its candidates from the database.
    if (!isCommitId(candidate.id))
        throw Unbuildable("it is no commit");
    checkOut(m_command.repository, candidate.id, folder, shell);
    const QString place = QDir::cleanPath(folder + '/' + m_command.folder);
    // It may be a build folder, which no commit has.
    QDir().mkpath(place);
    if (m_command.setup.isEmpty())
        return;
    const ProgramRun setup =
        shell.run({{"sh", "-c", movedInto(folder, m_command.setup)}, {}, {}, place}, Shell::Echo::Everything);
    if (!setup.succeeded()) {
        const QString accident = setup.accident();
        throw Unbuildable("its set-up failed" + (accident.isEmpty() ? " (" + setup.endText() + ')' : ": " + accident));
    }
}

CommandRun Commits::run(const Candidate& /*candidate*/, const QString& folder, std::chrono::duration<double> limit,
                        Shell& shell) {
    Launch launch{m_command.words, limit, {}, QDir::cleanPath(folder + '/' + m_command.folder)};
    for (QString& word : launch.command)
        word = movedInto(folder, word);
    const QString output = movedInto(folder, m_command.output);
    if (const QFileInfo file(QDir::cleanPath(QDir(launch.folder).absoluteFilePath(output)));
        !output.isEmpty() && file.filePath().startsWith(folder + '/')) {
        QFile::remove(file.filePath());
        QDir().mkpath(file.path());
    }
    return runAndRead(shell, launch, output);
}

} // namespace nightjar

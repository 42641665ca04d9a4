#include "models/experiments/bisection/commits.h"

#include <QDir>
#include <QMutex>

#include <algorithm>

namespace nightjar {
namespace {

Candidate candidateOfLine(const QString& line) {
    return {line.section(' ', 0, 0), withoutSecrets(line.section(' ', 1))};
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
        const QStringList command = gitLaunch(repository, {"log", "--format=%H %s", good + ".." + bad, "--"}).command;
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

WorkTree& Commits::treeAt(const QString& folder, Shell& shell) {
    if (m_command.target.isEmpty())
        return m_trees.try_emplace(folder, m_command, m_command.repository, folder, shell).first->second;
    if (!m_target)
        m_target = std::make_unique<TargetShell>(shell, findTarget(m_command.target));
    const QString there = m_target->folder() + '/' + QFileInfo(folder).fileName();
    return m_trees.try_emplace(folder, m_command, m_target->repository(), there, *m_target).first->second;
}

void Commits::prepare(const Candidate& candidate, const QString& folder, Shell& shell) {
    // A resumed experiment has its candidates from the database.
    if (!isCommitId(candidate.id))
        throw Unbuildable("it is no commit");
    WorkTree& tree = treeAt(folder, shell);
    if (m_target && askGit(*m_target, m_target->repository(), {"cat-file", "-t", candidate.id}) != "commit")
        throw EnvironmentError("the checkout on the target " + m_command.target + " lacks the commit " +
                               candidate.shortId() + "; fetch it there");
    tree.build(candidate.id);
}

CommandRun Commits::run(const Candidate& candidate, const QString& folder, std::chrono::duration<double> limit,
                        Shell& shell) {
    // A target keeps nothing after a crash.
    if (!m_command.target.isEmpty() && !m_trees.contains(folder))
        prepare(candidate, folder, shell);
    return treeAt(folder, shell).run(limit);
}

} // namespace nightjar

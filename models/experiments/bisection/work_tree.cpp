#include "models/experiments/bisection/work_tree.h"

#include "models/experiments/bisection/checkout_paths.h"

#include <QDir>
#include <QRegularExpression>

namespace nightjar {
namespace {

/// Makes an environment that sees the user's packages, and takes what a set-up installs. In the user's own, each
/// commit would replace the one before, and the last would stay behind.
constexpr const char* layerScript = R"(
import sys
sys.path[:] = filter(None, sys.path)
import pathlib, venv
layer = pathlib.Path(sys.argv[1])
venv.create(layer, symlinks=True)
own = next(layer.glob("lib/python*/site-packages"))
outer = [folder for folder in sys.path if folder.endswith("-packages")]
(own / "outer.pth").write_text("".join(f"import site; site.addsitedir({folder!r})\n" for folder in outer))
for name in "pip", "pip3":
    (layer / "bin" / name).write_text('#!/bin/sh\nexec "${0%/*}/python3" -m pip "$@"\n')
    (layer / "bin" / name).chmod(0o755)
)";

/// Prints the tree's folders for all that is imported from the checkout, as after `pip install -e`, or from the tree.
constexpr const char* importRootsScript = R"(
import sys
sys.path[:] = filter(None, sys.path)
import os
from importlib import metadata, util
checkout, tree = sys.argv[1:]
roots = []
for package in metadata.distributions():
    if '"editable":true' in (package.read_text("direct_url.json") or "").replace(" ", ""):
        for spec in filter(None, map(util.find_spec, (package.read_text("top_level.txt") or "").split())):
            roots += map(os.path.dirname, spec.submodule_search_locations or [spec.origin])
for root in map(os.path.realpath, sys.path + roots):
    for top in map(os.path.realpath, (tree, checkout)):
        if (root + "/").startswith(top + "/") and os.path.isdir(tree + root[len(top):]):
            print(tree + root[len(top):])
            break
)";

void checkOut(const QString& repository, const QString& commit, const QString& tree, Shell& shell) {
    QStringList clone{"clone", "-q", "--shared", "--no-checkout"};
    // A partial clone lacks the files of older commits, which then come from where it would get them.
    if (askGit(shell, repository, {"config", "--get", "remote.origin.promisor"}) == "true")
        clone << "-c" << "remote.whole.promisor=true" << "-c"
              << "remote.whole.url=" + askGit(shell, repository, {"remote", "get-url", "origin"});
    // git may leave files out and still succeed, so the last step looks.
    for (const QStringList& arguments :
         {clone + QStringList{"--", repository, tree}, QStringList{"-C", tree, "checkout", "-q", "--detach", commit},
          QStringList{"-C", tree, "diff", "--quiet", "--diff-filter=D", commit, "--"}}) {
        const ProgramRun run = shell.run(gitLaunch(repository, arguments), Shell::Echo::Nothing);
        if (!run.accident().isEmpty())
            throw EnvironmentError("git could not check out " + commit.left(8) + ": " + run.accident());
        if (!run.succeeded())
            throw Unbuildable("git could not check it out whole (" + run.endText() + ')');
    }
    if (askGit(shell, tree, {"ls-files", ".gitmodules"}).isEmpty())
        return;
    // Submodules too come from the user's own copies. Any other is left to the set-up.
    for (const QString& entry : askGit(shell, tree, {"ls-files", "--stage", "-z"}).split(QChar(0))) {
        const QString path = '/' + entry.section('\t', 1);
        if (entry.startsWith("160000 ") && shell.run({{"test", "-e", repository + path + "/.git"}}).succeeded())
            checkOut(repository + path, entry.section(' ', 1, 1), tree + path, shell);
    }
}

QStringList resolvedBy(Shell& shell, const QStringList& paths) {
    constexpr const char* script = R"sh(for path; do
case $path in "~"*) path=$HOME${path#?};; esac
cd -P "$path" 2>/dev/null && echo "=$PWD" || { test -h "$path" && echo "=$(readlink -f "$path")"; } || echo =
done)sh";
    QStringList resolved = shell.answerOf({QStringList{"sh", "-c", script, "sh"} + paths}).split('\n');
    for (QString& line : resolved)
        line.remove(0, 1);
    return resolved;
}

} // namespace

Launch gitLaunch(const QString& repository, const QStringList& arguments) {
    return {QStringList{"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-c", "log.showSignature=false",
                        "-C", repository} +
                arguments,
            {},
            {{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}}};
}

QString askGit(Shell& shell, const QString& repository, const QStringList& arguments) {
    return shell.answerOf(gitLaunch(repository, arguments));
}

WorkTree::WorkTree(ProjectCommand command, QString checkout, QString folder, Shell& shell)
    : m_command(std::move(command)), m_checkout(std::move(checkout)), m_folder(std::move(folder)), m_shell(shell) {}

bool WorkTree::holds(const QStringList& condition) const {
    return m_shell.run({QStringList{"test"} + condition}, Shell::Echo::Nothing).succeeded();
}

QString WorkTree::workingFolder() const {
    return QDir::cleanPath(m_folder + '/' + m_command.folder);
}

bool WorkTree::isInPythonEnvironment(const QString& path) const {
    QStringList condition{"-z", "never"};
    for (QString folder = path; folder.contains('/'); folder = folder.section('/', 0, -2))
        condition << "-o" << "-f" << m_checkout + folder + "/pyvenv.cfg" << "-o" << "-d"
                  << m_checkout + folder + "/conda-meta";
    return holds(condition);
}

/// Of what no commit has, only a Python environment, a script or data is meant as it stands. A compiled program was
/// built from the checkout, and what the set-up names it may be about to write.
bool WorkTree::staysInCheckout(const QString& path, Text kind) const {
    if (kind == Text::Output || holds({"-e", m_folder + path}))
        return false;
    return isInPythonEnvironment(path) || (kind == Text::Command && holds({"-f", m_checkout + path}) &&
                                           m_shell.answerOf({{"head", "-c4", m_checkout + path}}) != "\177ELF");
}

QString WorkTree::moved(const QString& text, Text kind) const {
    const auto pathsIn = [this](const QString& words) {
        return pathsIntoCheckout(words, {m_checkout, m_command.repository},
                                 [this](const QStringList& paths) { return resolvedBy(m_shell, paths); });
    };
    const std::vector<CheckoutPath> paths = pathsIn(text);
    if (paths.empty())
        return text;
    const std::vector<CheckoutPath> outputs = pathsIn(
        QDir::cleanPath(QDir(m_command.repository + '/' + m_command.folder).absoluteFilePath(m_command.output)));
    QString result;
    qsizetype done = 0;
    for (const CheckoutPath& found : paths) {
        const bool isOutput = !m_command.output.isEmpty() && !outputs.empty() && outputs.front().path == found.path;
        result += text.mid(done, found.start - done);
        if (!staysInCheckout(found.path, isOutput ? Text::Output : kind))
            result += m_folder + found.path;
        else
            result += found.isLiteral ? m_checkout + found.path : text.mid(found.start, found.end - found.start);
        done = found.end;
    }
    return result + text.mid(done);
}

QMap<QString, QString> WorkTree::searchPaths() const {
    QMap<QString, QString> variables;
    for (const char* name : {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"}) {
        if (const QString folders = m_shell.answerOf({{"printenv", name}}); !folders.isEmpty())
            variables.insert(name, moved(folders, Text::Command));
    }
    if (holds({"-d", layerFolder()})) {
        variables["PATH"].prepend(layerFolder() + "/bin:");
        variables["VIRTUAL_ENV"] = layerFolder();
    }
    return variables;
}

void WorkTree::build(const QString& commit) {
    checkOut(m_checkout, commit, m_folder, m_shell);
    // It may be a build folder, which no commit has.
    m_shell.run({{"mkdir", "-p", workingFolder()}});
    if (!m_command.setup.isEmpty())
        setUp();
}

void WorkTree::setUp() {
    static const QRegularExpression installsPackages(R"(\b(pip3?|setup\.py)\b)");
    if (m_command.setup.contains(installsPackages)) {
        const ProgramRun layer = m_shell.run({{"python3", "-c", layerScript, layerFolder()}});
        if (!layer.succeeded())
            throw EnvironmentError("Python could not make an environment for the set-up (" + layer.endText() + ')');
    }
    const ProgramRun setup =
        m_shell.run({{"sh", "-c", moved(m_command.setup, Text::Setup)}, {}, searchPaths(), workingFolder()},
                    Shell::Echo::Everything);
    // The next commit would fare no better, and this one may well build once there is room.
    if (setup.foundDiskFull())
        throw EnvironmentError("the set-up found the disk full (" + setup.endText() + ')');
    if (!setup.succeeded()) {
        const QString accident = setup.accident();
        throw Unbuildable("its set-up failed" + (accident.isEmpty() ? " (" + setup.endText() + ')' : ": " + accident));
    }
}

Launch WorkTree::launchOfCommand() const {
    Launch launch{m_command.words, {}, searchPaths(), workingFolder()};
    for (QString& word : launch.command)
        word = moved(word, Text::Command);
    // As in ".venv/bin/python".
    if (QString& program = launch.command.first(); program.contains('/') && !program.startsWith('/')) {
        const QString path = QDir::cleanPath('/' + m_command.folder + '/' + program);
        if (!holds({"-e", m_folder + path}) && isInPythonEnvironment(path))
            program = m_checkout + path;
    }

    const bool hasLayer = launch.variables.value("VIRTUAL_ENV") == layerFolder();
    if (!hasLayer && askGit(m_shell, m_folder, {"ls-files", "*pyproject.toml", "*setup.py"}).isEmpty())
        return launch;
    QStringList pythons{hasLayer ? layerFolder() + "/bin/python3" : "python3", pythonBeside(launch.command.first())};
    pythons.removeDuplicates();
    QStringList roots;
    for (const QString& python : std::as_const(pythons))
        roots << m_shell
                     .answerOf(
                         {{python, "-c", importRootsScript, m_checkout, m_folder}, {}, launch.variables, launch.folder})
                     .split('\n');
    roots << launch.variables.value("PYTHONPATH");
    roots.removeAll(QString());
    roots.removeDuplicates();
    if (!roots.isEmpty())
        launch.variables["PYTHONPATH"] = roots.join(':');
    return launch;
}

CommandRun WorkTree::run(std::chrono::duration<double> limit) {
    Launch launch = m_launch ? *m_launch : m_launch.emplace(launchOfCommand());
    launch.giveUpAfter = limit;
    launch.variables = m_command.withProfiler(launch.variables);
    const QString output = moved(m_command.output, Text::Output);
    if (const QFileInfo file(QDir::cleanPath(QDir(launch.folder).absoluteFilePath(output)));
        !output.isEmpty() && file.filePath().startsWith(m_folder + '/'))
        m_shell.run({{"sh", "-c", R"(rm -f "$1"; mkdir -p "$2")", "sh", file.filePath(), file.path()}});
    return runAndRead(m_shell, launch, output);
}

} // namespace nightjar

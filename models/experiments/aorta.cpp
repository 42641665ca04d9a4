#include "models/experiments/aorta.h"

#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/readers/aorta/conventions.h"
#include "models/readers/aorta/run_folder.h"
#include "models/readers/json/json.h"

#include <QFileInfo>
#include <QRandomGenerator>
#include <QRegularExpression>
#include <QStandardPaths>

#include <yaml-cpp/yaml.h>

#include <cmath>

namespace nightjar {
namespace {

constexpr const char* scriptPreamble = R"sh(
say() { printf 'nightjar %s ' "$1"; base64 | tr -d '\n'; echo; }
fail() { echo "$1" >&2; exit 1; }
cd "$checkout" 2>/dev/null || fail "there is no folder $checkout"
)sh";

constexpr const char* lookAroundScript = R"sh(
[ -z "$programs" ] || PATH=$programs:$PATH
[ -f "./$recipe" ] || fail "there is no recipe $recipe in $checkout"
for program in aorta $launcher; do
    command -v "$program" >/dev/null || fail "$program is not on the PATH; name the folder that holds it in the target"
    printf %s "$(command -v "$program")" | say "$program"
done
say recipe <"./$recipe"
printf %s "$PATH" | say path
printf %s "${LD_LIBRARY_PATH:-}" | say library_path
git rev-parse HEAD 2>/dev/null | say commit
git status --porcelain --untracked-files=no 2>/dev/null | say changes
[ -z "$libraries" ] || [ -d "$libraries" ] || fail "there is no library folder $libraries"
)sh";

constexpr const char* uploadScript = R"sh(
mkdir "$work" || fail "cannot make a work folder in $checkout"
printf '%s\n' "$recipe" >"$work/recipe.yaml"
)sh";

constexpr const char* collectScript = R"sh(
for sweep in "$work"/out/*/*/*/; do
    [ ! -f "$sweep/matrix.json" ] || say matrix <"$sweep/matrix.json"
    [ ! -f "$sweep/host_env.json" ] || say host <"$sweep/host_env.json"
    for trial in "$sweep"/cells/*/*/trial_*.json; do
        [ ! -f "$trial" ] || say trial <"$trial"
    done
done
rm -rf "$work"
)sh";

QString fullPathOf(const QString& program, const QString& firstFolder = {}) {
    QString path = firstFolder.isEmpty() ? QString() : QStandardPaths::findExecutable(program, {firstFolder});
    if (path.isEmpty())
        path = QStandardPaths::findExecutable(program);
    return path.isEmpty() ? program : path;
}

bool matchesWhole(const QString& text, const char* pattern) {
    return QRegularExpression(QRegularExpression::anchoredPattern(QString::fromLatin1(pattern))).match(text).hasMatch();
}

/// The library's own output drops quotes, which would turn the text "1" into a number.
void emitKeepingQuotes(YAML::Emitter& out, const YAML::Node& node, int depth) {
    constexpr int deepest = 64; // an alias can contain itself
    if (depth > deepest)
        throw InputError("it is nested too deeply");
    if (node.IsMap()) {
        out << YAML::BeginMap;
        for (const auto& member : node) {
            emitKeepingQuotes(out << YAML::Key, member.first, depth + 1);
            emitKeepingQuotes(out << YAML::Value, member.second, depth + 1);
        }
        out << YAML::EndMap;
    } else if (node.IsSequence()) {
        out << YAML::BeginSeq;
        for (const YAML::Node& item : node)
            emitKeepingQuotes(out, item, depth + 1);
        out << YAML::EndSeq;
    } else if (node.IsScalar() && node.Tag() == "!") {
        out << YAML::DoubleQuoted << node.Scalar();
    } else {
        out << node;
    }
}

struct AortaCall {
    QString cell;
    QString recipe;
    int ranks = 1;
    std::optional<int> trials;
    double timeoutSeconds = 0;
};

/// Goes through four stages on the target: look around, upload the cut recipe, run, collect and clean up.
///
/// All but the run are fixed scripts for `sh -s`, which every kind of prefix passes on unchanged. Values reach them as
/// base64, so nothing imported is ever shell text. The work folder is new each time, so no result can be stale, and it
/// lies in the checkout, the one place that every stage is sure to see.
class AortaExecution : public Execution {
public:
    AortaExecution(AortaCall call, const Environment& environment, QString reportPath)
        : m_call(std::move(call)),
          m_environment(environment),
          m_target(environment.target.value_or(Target())),
          m_reportPath(std::move(reportPath)),
          m_workFolder(".nightjar-" + QString::number(QRandomGenerator::system()->generate64(), 16)) {}

    void start() override;
    QStringList commandLine() const override;

protected:
    void endEarly(const Ending& end) override;

private:
    QStringList onTarget(QStringList words) const;
    void runScript(const char* stage, const QMap<QString, QByteArray>& inputs, const char* body,
                   void (AortaExecution::*next)());
    void upload();
    void run();
    void collect();
    void finish();

    AortaCall m_call;
    Environment m_environment;
    Target m_target;
    QString m_reportPath;
    QString m_workFolder;
    bool m_workFolderExists = false;
    QMultiMap<QString, QByteArray> m_values; ///< what the scripts have reported so far
    ChildExit m_exit;
    QString m_lastWords;
    std::optional<Ending> m_earlyEnd;
};

QStringList AortaExecution::onTarget(QStringList words) const {
    // Unlike the other prefixes, ssh joins its arguments into a line for the remote shell.
    if (std::ranges::any_of(m_target.prefix, [](const QString& word) { return QFileInfo(word).fileName() == "ssh"; }))
        words = {shellText(words)};
    words = m_target.prefix + words;
    words.first() = fullPathOf(words.first());
    return words;
}

QStringList AortaExecution::commandLine() const {
    const bool isHere = m_target.prefix.isEmpty();
    const auto program = [&](const QString& name) {
        return m_values.contains(name) ? QString::fromUtf8(m_values.value(name))
               : isHere                ? fullPathOf(name, m_target.programs)
                                       : name;
    };
    QStringList words{
        program("aorta"),      "sweep",   "run", "--recipe", m_workFolder + "/recipe.yaml", "--output-dir",
        m_workFolder + "/out", "--strict"};
    if (m_call.ranks > 1)
        words = QStringList{program("torchrun"), "--standalone", "--nproc_per_node=" + QString::number(m_call.ranks)} +
                words;
    if (isHere)
        return words;

    // Stopping ssh or docker does not stop what they started, so the target keeps the time limit too.
    QStringList wrapper{"env", "-C", m_target.checkout};
    if (!m_target.programs.isEmpty() && m_values.contains("path"))
        wrapper << "PATH=" + m_values.value("path");
    const auto variables = m_environment.allVariables(m_values.value("library_path"));
    for (const auto& [name, value] : variables.asKeyValueRange())
        wrapper << name + '=' + value;
    constexpr double secondsAfterOurOwn = 10;
    wrapper << "timeout" << "-k" << "30"
            << QString::number(std::ceil(m_call.timeoutSeconds + secondsAfterOurOwn), 'f', 0);
    return onTarget(wrapper + words);
}

void AortaExecution::runScript(const char* stage, const QMap<QString, QByteArray>& inputs, const char* body,
                               void (AortaExecution::*next)()) {
    // Long enough for a login or a place in a batch queue.
    constexpr std::chrono::seconds patience(600);
    QMap<QString, QByteArray> values = inputs;
    values.insert("checkout", m_target.checkout.toUtf8());
    values.insert("work", m_workFolder.toUtf8());
    QByteArray script;
    for (const auto& [name, value] : values.asKeyValueRange())
        script += name.toLatin1() + "=$(printf %s '" + value.toBase64() + "' | base64 -d)\n";
    // In braces the shell reads it whole first, so that no command in it can swallow the rest as its input.
    script += QByteArray("{") + scriptPreamble + body + "echo | say done\n}\n";

    m_values.remove("done");
    emit progressed({"target " + m_target.name, stage});
    const ChildProcess& process =
        launch({onTarget({"sh", "-s"}), patience, {}, {}, script}, [this, next](const ChildExit& exit) {
            if (m_values.contains("done"))
                (this->*next)();
            else if (exit.cause == ChildExit::Cause::Exited && exit.code == 0)
                endEarly({RunRecord::State::CouldNotRun,
                          "The target's prefix must pass standard input on: docker needs -i."});
            else
                endEarly({RunRecord::State::CouldNotRun, "On the target " + m_target.name + ": " + lastLoggedLine()});
        });
    connect(&process, &ChildProcess::printed, this, [this](const QByteArray& line) {
        if (const QByteArrayList words = line.trimmed().split(' '); words.size() >= 2 && words.first() == "nightjar")
            m_values.insert(words.at(1), QByteArray::fromBase64(words.value(2)));
        else
            emit logged(QString::fromUtf8(line));
    });
}

void AortaExecution::start() {
    runScript("reading the recipe",
              {{"programs", m_target.programs.toUtf8()},
               {"recipe", m_call.recipe.toUtf8()},
               {"libraries", m_environment.libraryFolder.toUtf8()},
               {"launcher", m_call.ranks > 1 ? "torchrun" : ""}},
              lookAroundScript, &AortaExecution::upload);
}

void AortaExecution::upload() {
    try {
        const QByteArray recipe =
            recipeWithOneCell(m_values.value("recipe"), m_call.cell.section("::", 1), m_call.trials);
        m_workFolderExists = true;
        runScript("writing the one-cell recipe", {{"recipe", recipe}}, uploadScript, &AortaExecution::run);
    } catch (const InputError& error) {
        endEarly(
            {RunRecord::State::Refused, m_call.recipe + " on the target " + m_target.name + ": " + error.message()});
    }
}

void AortaExecution::run() {
    Launch aorta{commandLine(), std::chrono::duration<double>(m_call.timeoutSeconds)};
    if (m_target.prefix.isEmpty()) {
        aorta.folder = m_target.checkout;
        aorta.variables = m_environment.allVariables(m_values.value("library_path"));
        aorta.variables.insert("PATH", m_values.value("path"));
    }
    emit progressed({"target " + m_target.name, "running AORTA"});
    emit logged("Running " + shellText(aorta.command) + '\n');
    const ChildProcess& process = launch(aorta, [this](const ChildExit& exit) {
        m_exit = exit;
        m_lastWords = lastLoggedLine();
        collect();
    });
    connect(&process, &ChildProcess::printed, this,
            [this](const QByteArray& line) { emit logged(QString::fromUtf8(line)); });
}

void AortaExecution::endEarly(const Ending& end) {
    if (!m_earlyEnd)
        m_earlyEnd = end;
    if (m_workFolderExists)
        collect();
    else
        emit ended(*m_earlyEnd);
}

void AortaExecution::collect() {
    m_workFolderExists = false;
    runScript("collecting the results", {}, collectScript, &AortaExecution::finish);
}

void AortaExecution::finish() {
    if (m_earlyEnd) {
        emit ended(*m_earlyEnd);
        return;
    }
    // With changes to tracked files, the commit does not identify the code.
    const QString commit = m_values.value("commit").trimmed() + (m_values.value("changes").isEmpty() ? "" : "-dirty");
    SweepFiles files{m_call.cell,
                     m_call.recipe,
                     m_target.name,
                     commit,
                     m_call.ranks,
                     m_values.value("matrix"),
                     m_values.value("host"),
                     m_values.values("trial")};
    const bool hung = m_exit.cause == ChildExit::Cause::Hung;
    constexpr int abortedByShell = 134;
    constexpr int segfaultByShell = 139;
    const bool crashed =
        m_exit.cause == ChildExit::Cause::Crashed || m_exit.code == abortedByShell || m_exit.code == segfaultByShell;
    files.faultWithoutMatrix = hung ? Fault::Hang : Fault::Crash;
    files.reasonWithoutMatrix =
        hung ? QString("timed out (%1s)").arg(m_call.timeoutSeconds) : "AORTA crashed before it wrote matrix.json";
    try {
        if (files.matrix.isEmpty() && !hung && !crashed)
            throw EnvironmentError(QString("AORTA wrote no matrix.json (exit %1): ").arg(m_exit.code) + m_lastWords);
        const std::string text = reportOfSweep(files).dump();
        QFile report(m_reportPath);
        if (!report.open(QIODevice::WriteOnly) || report.write(text.data()) != std::ssize(text) || !report.flush())
            throw EnvironmentError("Cannot write " + m_reportPath + ": " + report.errorString());
        emit ended({});
    } catch (const InputError& error) {
        emit ended({RunRecord::State::CouldNotRun, "AORTA's results cannot be read: " + error.message()});
    } catch (const EnvironmentError& error) {
        emit ended({RunRecord::State::CouldNotRun, error.message()});
    }
}

} // namespace

bool isAortaBuild(const Build& build) {
    return !build.identifiers.value(aortaVersionKey).isEmpty();
}

Command aortaCommand(const Build* build, const QString& cell, const RunOptions& options) {
    constexpr double nightlysOwnSeconds = 1800;
    if (build != nullptr && !build->local && !isAortaBuild(*build))
        throw InputError("Nightjar does not know the command that ran " + cell + " in " + build->label() + '.');
    const Result* row = build != nullptr ? build->find(cell) : nullptr;
    if (row == nullptr || !isPlainRecipePath(row->recipe))
        throw InputError("The original command needs a nightly row that names its recipe by a plain path, and " + cell +
                         " has none.");
    if (!(options.backend + options.scale + options.inject + options.launcher).isEmpty() || options.seed ||
        options.untilFailure)
        throw InputError("The original command takes its set-up from the recipe; only ranks, trials and the timeout "
                         "can be changed.");
    const AortaCall call{cell, row->recipe, options.ranks.value_or(ranksOf(*row)), options.trials,
                         options.timeoutSeconds.value_or(nightlysOwnSeconds * options.trials.value_or(1))};
    return {[call](const Environment& environment, const QString& folder) {
                return std::make_unique<AortaExecution>(call, environment, reportIn(folder));
            },
            cellReader(cell, "aorta")};
}

QString aortaAdvice(const QString& cell) {
    return QString(entryOf(cell) == "tokenspeed_serve_smoke" ? "It needs an external engine and its weights. " : "") +
           "AORTA itself can run it on a target.";
}

int ranksOf(const Result& result) {
    if (result.local)
        return result.local->ranks;
    constexpr double mostRanks = 1 << 20;
    if (const auto worldSize = result.value("world_size"); worldSize && *worldSize >= 1 && *worldSize <= mostRanks)
        return static_cast<int>(*worldSize);
    if (result.entry.endsWith("_8gpu"))
        return 8;
    return matchesWhole(result.entry, "training_ddp|training_fsdp|race|llm_determinism") ? 2 : 1;
}

QStringList pinCommands(const Build& build) {
    QStringList lines;
    if (isCommitId(build.commit.id))
        lines << "git checkout " + build.commit.id;
    if (matchesWhole(build.identifiers.value(aortaVersionKey), "[0-9][A-Za-z0-9.+]*")) {
        lines << shellText({"pip", "install", "--pre",
                            "amd-aorta[hw-queue]==" + build.identifiers.value(aortaVersionKey), "-f",
                            "https://github.com/ROCm/aorta/releases/expanded_assets/dev-wheels"});
    }
    return lines;
}

QStringList originalCommands(const Build& build, const Result& result) {
    if (!isPlainRecipePath(result.recipe) || build.local || !isAortaBuild(build))
        return {};
    QStringList lines = pinCommands(build);
    const int ranks = ranksOf(result);
    const QString program =
        ranks > 1 ? QString("torchrun --standalone --nproc_per_node=%1 \"$(which aorta)\"").arg(ranks) : "aorta";
    lines << program + ' ' +
                 shellText({"sweep", "run", "--recipe", result.recipe, "--output-dir", "triage_results", "--strict"});
    return lines;
}

bool isPlainRecipePath(const QString& path) {
    return matchesWhole(path, R"((\w[\w.-]*/)*\w[\w.-]*\.(ya?ml|json))");
}

QByteArray recipeWithOneCell(const QByteArray& recipe, const QString& cellName, std::optional<int> trials) {
    try {
        YAML::Node root = YAML::Load(recipe.toStdString());
        if (!root.IsMap() || !root["cells"].IsSequence())
            throw InputError("it has no list of cells");
        YAML::Node kept(YAML::NodeType::Sequence);
        QStringList names;
        for (const YAML::Node& cell : root["cells"]) {
            names << QString::fromStdString(cell["name"].as<std::string>());
            if (names.last() == cellName || cellName.isEmpty())
                kept.push_back(cell);
        }
        if (kept.size() != 1)
            throw InputError("it has no one cell '" + cellName + "'; its cells are: " + names.join(", "));
        root["cells"] = kept;
        // AORTA refuses a reference cell that is gone, and takes a lone cell as its own reference.
        if (std::as_const(root)["confound"])
            root["confound"].remove("baseline_cell");
        if (trials)
            root["trials"] = *trials;
        YAML::Emitter out;
        emitKeepingQuotes(out, root, 0);
        return QByteArray(out.c_str()) + '\n';
    } catch (const YAML::Exception& error) {
        throw InputError(QString::fromUtf8(error.what()));
    }
}

} // namespace nightjar

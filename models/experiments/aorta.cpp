#include "models/experiments/aorta.h"

#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/experiments/aorta_execution.h"
#include "models/readers/aorta/conventions.h"

#include <QRegularExpression>

#include <yaml-cpp/yaml.h>

namespace nightjar {
namespace {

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

} // namespace

bool isAortaBuild(const Build& build) {
    return !build.identifiers.value(aortaVersionKey).isEmpty();
}

Command aortaCommand(const Build* build, const QString& cell, const RunOptions& options) {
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
                         options.timeoutSeconds.value_or(nightlysSecondsFor(cell) * options.trials.value_or(1))};
    return {[call](const Environment& environment, const QString& folder) {
                return prepareAorta(call, environment, reportIn(folder));
            },
            cellReader(cell, "aorta")};
}

bool needsServingEngine(const QString& cell) {
    return entryOf(cell) == "tokenspeed_serve_smoke";
}

double nightlysSecondsFor(const QString& cell) {
    return needsServingEngine(cell) ? 3600 : 1800;
}

QString aortaAdvice(const QString& cell) {
    return QString(needsServingEngine(cell) ? "It needs an external engine and its weights. " : "") +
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
    const QString version = build.identifiers.value(aortaVersionKey);
    const bool hasVersion = matchesWhole(version, "[0-9][A-Za-z0-9.+]*");
    // A night's wheel is deleted after 90 days, and its commit stays. The variable gives it the wheel's version.
    if (isCommitId(build.commit.id))
        return {"git checkout " + build.commit.id,
                (hasVersion ? "SETUPTOOLS_SCM_PRETEND_VERSION_FOR_AMD_AORTA=" + version + ' ' : QString()) +
                    "pip install '.[hw-queue]'"};
    if (!hasVersion)
        return {};
    return {shellText({"pip", "install", "--pre", "amd-aorta[hw-queue]==" + version, "-f",
                       "https://github.com/ROCm/aorta/releases/expanded_assets/dev-wheels"})};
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

#include "models/experiments/run_plan.h"

#include "models/analysis/catalog.h"
#include "models/core/error.h"
#include "models/experiments/command_text.h"
#include "models/experiments/finding_target.h"
#include "models/experiments/recipe.h"

#include <QDir>
#include <QRegularExpression>

namespace nightjar {
namespace {

void checkEnvironments(const RunnerOptions& options) {
    const Environment& first = options.environment;
    const Environment& second = options.second ? *options.second : first;
    if (first.target.has_value() != second.target.has_value())
        throw InputError(
            "Both sides of an A/B run must be native, or both on targets: their numbers cannot be compared otherwise.");
    if (options.second && options.rounds < 3)
        throw InputError("An A/B run needs at least 3 rounds, to know each side's own noise.");
    for (const Environment* side : {&first, &second}) {
        if (!side->target && !side->libraryFolder.isEmpty() && !QDir(side->libraryFolder).exists())
            throw InputError(side->libraryFolder + ": no such library folder");
    }
    const bool hasRunnerOptions = !(options.backend + options.scale + options.inject + options.launcher).isEmpty() ||
                                  options.seed || options.untilFailure;
    if (first.target && hasRunnerOptions)
        throw InputError("The original command takes its set-up from the recipe; only ranks, trials and the timeout "
                         "can be changed.");
}

} // namespace

QMap<QString, QString> Environment::allVariables(const QString& libraryPath) const {
    QMap<QString, QString> all = variables;
    if (!libraryFolder.isEmpty()) {
        const QString rest = all.value("LD_LIBRARY_PATH", libraryPath);
        all.insert("LD_LIBRARY_PATH", rest.isEmpty() ? libraryFolder : libraryFolder + ':' + rest);
    }
    return all;
}

QString Environment::description() const {
    QStringList parts;
    for (const auto& [name, value] : variables.asKeyValueRange())
        parts << name + '=' + value;
    if (!libraryFolder.isEmpty())
        parts << "libraries " + libraryFolder;
    return parts.join(", ");
}

QMap<QString, QString> parseVariables(const QStringList& assignments) {
    static const QRegularExpression form(R"(^[A-Za-z_]\w*=)");
    QMap<QString, QString> variables;
    for (const QString& assignment : assignments) {
        if (!form.match(assignment).hasMatch())
            throw InputError("'" + assignment + "' is not of the form NAME=VALUE");
        variables.insert(assignment.section('=', 0, 0), assignment.section('=', 1));
    }
    return variables;
}

int RunPlan::originalRanks() const {
    const Result* row = target ? target->find(cell) : nullptr;
    return options.ranks.value_or(row != nullptr ? ranksOf(*row) : 1);
}

double RunPlan::timeoutSeconds() const {
    constexpr double nativeSeconds = 300;
    constexpr double nightlysOwnSeconds = 1800;
    return options.timeoutSeconds.value_or((isOriginal() ? nightlysOwnSeconds : nativeSeconds) *
                                           options.trials.value_or(1));
}

std::vector<const Environment*> RunPlan::schedule() const {
    if (!options.second)
        return {&options.environment};
    std::vector<const Environment*> order;
    order.reserve(2 * static_cast<std::size_t>(options.rounds));
    for (int i = 0; i < 2 * options.rounds; ++i)
        order.push_back(i % 4 == 0 || i % 4 == 3 ? &options.environment : &*options.second);
    return order;
}

RunPlan planRun(const RunnerProgram& runner, const Build* target, const QString& cell, const RunnerOptions& options) {
    RunPlan plan{runner.path(), cell, {}, {}, {}, {}, options};
    if (target != nullptr) {
        plan.target = *target;
        plan.symptom = symptomOf(*target, cell);
        if (plan.symptom.kind == Symptom::Kind::Outage)
            throw InputError(whatARunCanShow(plan.symptom));
        plan.recipe = target->find(cell)->recipe;
    }
    checkEnvironments(options);
    if (plan.isOriginal()) {
        if (!isPlainRecipePath(plan.recipe))
            throw InputError("The original command needs a nightly row that names its recipe by a plain path, and " +
                             cell + " has none.");
    } else if (const auto native = findCell(runner.nativeCells(), cell)) {
        plan.cell = *native;
    } else {
        const QString why =
            entryOf(cell) == "tokenspeed_serve_smoke" ? ", which needs an external engine and its weights" : "";
        throw NoNativeTwin("The runner has no native version of " + cell + why +
                           ". AORTA itself can run it on a target.");
    }
    return plan;
}

RunPlan planRun(const RunnerProgram& runner, const Finding& finding, const RunnerOptions& options) {
    const auto target = reproductionTarget(finding, options.environment.target ? QStringList() : runner.nativeCells());
    if (!target)
        throw InputError("Nothing ran, so there is nothing to reproduce.");
    RunPlan plan = planRun(runner, finding.episode.firstSeen, target->cell, options);
    plan.symptom = target->symptom;
    if (const Build* good = finding.episode.lastGood != nullptr ? finding.episode.lastGood : finding.reference)
        plan.lastGoodStack = good->stack;
    return plan;
}

} // namespace nightjar

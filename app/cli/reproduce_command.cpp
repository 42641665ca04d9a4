#include "app/cli/command.h"
#include "app/cli/run_output.h"
#include "models/analysis/catalog.h"
#include "models/analysis/selector.h"
#include "models/core/build.h"
#include "models/experiments/artifact_job.h"
#include "models/experiments/reproduction_job.h"
#include "models/report/any_finding.h"
#include "models/store/history_loader.h"

#include <QDir>

namespace nightjar::cli {
namespace {

class ReproduceCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.requiredText("CELL", m_name,
                               "entry::cell, an entry that has one cell, a finding, an artifact, or parity");
        arguments.text("--build", m_build, "The build to reproduce; by default the newest in which the cell ran");
        arguments.text("--lane", m_lane, "The lane, unless the selector starts with one");
        arguments.flag("--dry-run", m_dryRun, "Print the command, and run nothing");
        arguments.choice("--backend", m_options.backend, {"auto", "cpu", "cuda", "hip"},
                         "By default the best there is");
        arguments.choice("--scale", m_options.scale, {"small", "full"}, "full is the nightly's recipe");
        arguments.choice("--inject", m_options.inject, {"bitflip", "nan", "slow", "hang", "crash"},
                         "Cause a fault on purpose");
        arguments.flag("--original", m_original, "Run AORTA itself on a target, rather than the native runner");
        arguments.text("--target", m_first.target,
                       "The target for --original, which it implies; see 'nightjar target'");
        arguments.repeatedText("--env", m_first.variables, "NAME=VALUE to set for the run");
        arguments.text("--libraries", m_first.libraryFolder, "A folder to load libraries from first");
        arguments.text("--b-target", m_second.target, "Make an A/B run, with B on this target");
        arguments.repeatedText("--b-env", m_second.variables, "Make an A/B run, with NAME=VALUE set in B");
        arguments.text("--b-libraries", m_second.libraryFolder, "Make an A/B run, with B's libraries from this folder");
        arguments.count("--rounds", m_rounds, "Runs of each side of an A/B run; 5 by default");
        arguments.flag("--until-failure", m_options.untilFailure, "Stop at the first failing trial");
        arguments.text("--launcher", m_options.launcher, "Your own MPI launcher, such as 'mpirun -H a,b' or 'srun'");
        arguments.repeatedText("--setting", m_sweep.settings, "For a sweep: only these settings");
        arguments.repeatedText("--point", m_sweep.points, "For a sweep: these points, and not those that failed");
        arguments.count("--ranks", m_options.ranks, "Number of ranks");
        arguments.count("--trials", m_options.trials, "Number of trials");
        arguments.seed("--seed", m_options.seed, "Seed of the weights and inputs");
        arguments.seconds("--timeout", m_options.timeoutSeconds,
                          "Seconds after which the run counts as hung; 300 a trial, or 1800 with --original");
    }

    ExitCode run(const Context& context) override {
        setEnvironments();
        const bool isId = looksLikeFindingId(m_name) || looksLikeArtifactName(m_name);
        if (isId && !m_build.isEmpty())
            throw InputError("a finding or an artifact names what it is about; leave --build out");
        const AnalysisPtr analysis = isId ? loadAnalysis(context.databasePath) : nullptr;
        const HistoryPtr history = analysis ? analysis->history : loadHistory(context.databasePath);
        if (const Artifact* artifact = analysis ? artifactNamed(*analysis, m_name) : nullptr;
            artifact != nullptr || m_name == "parity")
            return runArtifact(context, artifact, history);
        if (!(m_sweep.settings + m_sweep.points).isEmpty())
            throw InputError("--setting and --point are for a parity sweep");
        const RunPlan plan =
            analysis ? planRun(RunnerProgram(), requireFinding(*analysis, m_name), m_options) : planForCell(*history);
        if (m_dryRun)
            return printDryRun(context, makeAttempt(plan, plan.options.environment, QDir::tempPath())->command());
        ReproductionJob job(plan, context.databasePath);
        return runAndPrint(context, job, history);
    }

private:
    struct SideArguments {
        QString target;
        QStringList variables;
        QString libraryFolder;
    };

    ExitCode runArtifact(const Context& context, const Artifact* target, const HistoryPtr& history) {
        if (target != nullptr && m_sweep.points.isEmpty())
            m_sweep.points = pointsToRerun(*target);
        const ArtifactPlan plan = target != nullptr && target->sweep() == nullptr
                                      ? planRerun(RunnerProgram(), *target, m_options)
                                      : planSweep(RunnerProgram(), target, m_sweep, m_options);
        if (m_dryRun)
            return printDryRun(context, plan.call(QDir::tempPath() + "/nightjar-run").command);
        ArtifactJob job(plan, context.databasePath);
        return runAndPrint(context, job, history);
    }

    void setEnvironments() {
        Environment& first = m_options.environment;
        first = {parseVariables(m_first.variables), m_first.libraryFolder};
        if (m_original || !(m_first.target + m_second.target).isEmpty())
            first.target = findTarget(m_first.target);
        if (!m_rounds && m_second.variables.isEmpty() && (m_second.target + m_second.libraryFolder).isEmpty())
            return;
        m_options.second = {parseVariables(m_second.variables), m_second.libraryFolder,
                            m_second.target.isEmpty() ? first.target : findTarget(m_second.target)};
        m_options.rounds = m_rounds.value_or(m_options.rounds);
    }

    RunPlan planForCell(const History& history) const {
        const RunnerProgram runner;
        QStringList cells = cellsOf(history.allBuilds());
        if (!findCell(cells, m_name))
            cells << runner.nativeCells();
        cells.removeDuplicates();
        const QString cell = resolveCell(cells, m_name);
        return planRun(runner, target(history, cell), cell, m_options);
    }

    /// Null when the cell has no nightly result: it is then simply run.
    const Build* target(const History& history, const QString& cell) const {
        if (!m_build.isEmpty())
            return selectBuilds(history, m_build, m_lane).back();
        const bool hasGate = std::ranges::any_of(history.builds, isGateLane, &Build::lane);
        BuildList builds = m_lane == gateLane && !hasGate ? BuildList() : requireLane(history, m_lane);
        std::erase_if(builds,
                      [&](const Build* build) { return symptomOf(*build, cell).kind == Symptom::Kind::Outage; });
        return builds.empty() ? nullptr : builds.back();
    }

    QString m_name;
    QString m_build;
    QString m_lane = gateLane;
    bool m_dryRun = false;
    bool m_original = false;
    SideArguments m_first;
    SideArguments m_second;
    std::optional<int> m_rounds;
    RunnerOptions m_options;
    SweepChoice m_sweep;
};

} // namespace

std::unique_ptr<Command> makeReproduceCommand() {
    return std::make_unique<ReproduceCommand>();
}

} // namespace nightjar::cli

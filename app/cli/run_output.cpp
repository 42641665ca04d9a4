#include "app/cli/run_output.h"

#include "app/cli/output.h"
#include "models/analysis/artifacts/assessment.h"
#include "models/core/wording.h"
#include "models/readers/json/json.h"

#include <QEventLoop>

#include <cstdio>

namespace nightjar::cli {
namespace {

/// What the local run says of itself.
struct OwnResult {
    QString verdict;
    bool failed = false;
    QString setup;
    QStringList reasons;
    QStringList notes;
};

OwnResult ownResultOf(const RunRecord& record) {
    if (record.localArtifact) {
        const Assessment assessment = assess(*record.localArtifact);
        return {assessment.word(), assessment.verdict == ArtifactVerdict::Fail || !assessment.gaps.isEmpty(),
                record.localArtifact->provenance().setup(), QStringList{assessment.reason} + assessment.warnings,
                assessment.notes};
    }
    if (record.state == RunRecord::State::Refused)
        throw InputError(record.problem);
    if (!record.localBuild)
        throw EnvironmentError(record.problem);
    const Result& result = *record.localBuild->find(record.run.cell);
    return {nameOf(result.verdict), result.verdict == Verdict::Fail, laneOf(*record.localBuild).setup,
            result.explanations(), result.local ? result.local->notes : QStringList()};
}

void printOutcome(const Reproduction& run, const OwnResult& own) {
    printLine(capitalised(outcomeText(run.outcome)) + ". " + run.explanation);
    printLine("The local run's own verdict: " + own.verdict + " (" + own.setup + ')');
    for (const QString& line : own.reasons + own.notes)
        printLine("  " + line);
    if (!run.differences.isEmpty())
        printLine("How it ran, and what differs from the original:");
    for (const QString& difference : run.differences)
        printLine("  " + difference);
    if (!run.nextStep.isEmpty())
        printLine("Next step: " + run.nextStep);
}

} // namespace

ExitCode printDryRun(const Context& context, const Experiment& experiment) {
    const QStringList command = experiment.steps.front().commandLine();
    if (context.json)
        printJson({{"outcome", nullptr}, {"verdict", nullptr}, {"command", command}, {"differences", Json::array()}});
    else
        printLine(shellText(command));
    return ExitCode::Fine;
}

ExitCode runAndPrint(const Context& context, const Experiment& experiment, const HistoryPtr& history) {
    Job job(experiment, context.databasePath);
    QEventLoop loop;
    QObject::connect(&job, &Job::finished, &loop, &QEventLoop::quit, Qt::QueuedConnection);
    QObject::connect(&job, &Job::logged, [](const QString& text) { std::fputs(qUtf8Printable(text), stderr); });
    job.start(history);
    loop.exec();

    const Reproduction& run = job.record().run;
    const OwnResult own = ownResultOf(job.record());
    if (context.json) {
        printJson({{"outcome", nameOf(run.outcome)},
                   {"verdict", own.verdict},
                   {"command", run.command},
                   {"differences", run.differences},
                   {"explanation", run.explanation},
                   {"reasons", own.reasons},
                   {"next_step", run.nextStep}});
    } else {
        printOutcome(run, own);
    }
    return own.failed ? ExitCode::FoundFailure : ExitCode::Fine;
}

} // namespace nightjar::cli

#include "models/experiments/reproduction_job.h"

#include "models/core/error.h"
#include "models/experiments/ab_judge.h"
#include "models/experiments/judge.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/store/store_writer.h"

#include <QFile>

namespace nightjar {
namespace {

struct FinishedAttempts {
    RunPlan plan;
    QByteArrayList reports;
    HistoryPtr history;
    QString databasePath;
    QString rescuePath;
};

RunRecord storeRun(RunRecord record, const FinishedAttempts& attempts) {
    const RunPlan& plan = attempts.plan;
    try {
        std::vector<Build> builds;
        std::vector<SourceDocument> documents;
        for (const Environment* environment : plan.schedule()) {
            Json document = parseJson({attempts.reports.at(std::ssize(builds)).toStdString(), {}});
            if (!document.contains("local") || !document["local"].is_object())
                throw InputError("it is not a local run");
            // Only we know what it ran under, and it must not be compared with runs under anything else.
            document["local"]["environment"] = environment->description();
            builds.push_back(readNightlyReport(document).build);
            if (builds.back().lane != localLane || builds.back().find(plan.cell) == nullptr)
                throw InputError("it is not a local run of " + plan.cell);
            documents.push_back(
                {document.dump(), contentDigest(document), plan.isOriginal() ? "aorta" : "nightjar-runner"});
        }

        Reproduction run =
            plan.options.second ? judgeAbRun(plan, builds) : judgeRun(*attempts.history, plan, builds.front());
        run.command = record.run.command;
        run.log = record.run.log;
        // Of several runs, a failing one speaks for them all.
        const auto fails = [&](const Build& build) { return build.find(plan.cell)->verdict == Verdict::Fail; };
        Build& shown = *std::ranges::max_element(builds, {}, fails);
        StoreWriter::transact(attempts.databasePath, [&](StoreWriter& writer) {
            for (std::size_t i = 0; i < builds.size(); ++i)
                builds[i].id = writer.addBuild(builds[i], documents[i]).id;
            run.localBuildId = shown.id;
            writer.addReproduction(run);
        });
        record.state = RunRecord::State::Finished;
        record.run = std::move(run);
        record.localBuild = shown;
    } catch (const Error& error) {
        QFile rescue(attempts.rescuePath);
        const bool kept =
            rescue.open(QIODevice::WriteOnly) && rescue.write(attempts.reports.join('\n')) > 0 && rescue.flush();
        record.state = RunRecord::State::CouldNotRun;
        record.problem = "The run's report could not be stored: " + error.message() +
                         (kept ? " It is kept at " + attempts.rescuePath : QString());
    }
    return record;
}

} // namespace

ReproductionJob::ReproductionJob(RunPlan plan, QString databasePath)
    : RunJob(reproductionOf(plan)), m_plan(std::move(plan)), m_databasePath(std::move(databasePath)) {
    for (const Environment* environment : m_plan.schedule())
        addAttempt(makeAttempt(m_plan, *environment, folder()));
}

RunJob::Storing ReproductionJob::storing(const QByteArrayList& reports, const HistoryPtr& history) const {
    return [attempts = FinishedAttempts{m_plan, reports, history, m_databasePath, folder() + "/unstored.json"}](
               RunRecord record) { return storeRun(std::move(record), attempts); };
}

void ReproductionJob::describe(RunProgress& progress, int attempt) const {
    if (!m_plan.options.second)
        return;
    const auto schedule = m_plan.schedule();
    progress.done = attempt;
    progress.total = static_cast<int>(schedule.size());
    progress.stage = QString("run %1 of %2 (%3), ")
                         .arg(attempt + 1)
                         .arg(progress.total)
                         .arg(schedule.at(attempt) == schedule.front() ? 'A' : 'B') +
                     progress.stage;
}

} // namespace nightjar

#include "models/experiments/artifact_job.h"

#include "models/experiments/artifact_judge.h"
#include "models/ingest/importer.h"
#include "models/store/store_writer.h"

namespace nightjar {
namespace {

Reproduction reproductionAbout(const ArtifactPlan& plan) {
    Reproduction run;
    run.cell = plan.name;
    run.targetArtifactId = plan.target ? plan.target->id : 0;
    return run;
}

RunRecord storeArtifactRun(RunRecord record, const ArtifactPlan& plan, const QString& folder,
                           const QString& databasePath) {
    try {
        RunRecord stored = record;
        StoreWriter::transact(databasePath, [&](StoreWriter& writer) {
            const ImportReport report = importOwnRun(writer, folder);
            if (report.artifactIds.size() != 1 || !report.rejected.empty())
                throw InputError(report.remarks().value(0, "it is not one artifact") + '.');
            const Artifact local = writer.artifacts(report.artifactIds.front()).at(0);
            stored.run.localArtifactId = local.id;
            judgeRerun(plan.target ? &*plan.target : nullptr, local, stored.run);
            writer.addReproduction(stored.run);
            stored.localArtifact = local;
        });
        stored.state = RunRecord::State::Finished;
        return stored;
    } catch (const Error& error) {
        record.state = RunRecord::State::CouldNotRun;
        record.problem = "The run's result could not be stored: " + error.message() + " It is kept in " + folder;
        return record;
    }
}

} // namespace

ArtifactJob::ArtifactJob(ArtifactPlan plan, QString databasePath)
    : RunJob(reproductionAbout(plan)), m_plan(std::move(plan)), m_databasePath(std::move(databasePath)) {
    addAttempt(std::make_unique<NativeAttempt>(m_plan.call(folder())));
}

RunJob::Storing ArtifactJob::storing(const QByteArrayList& /*reports*/, const HistoryPtr& /*history*/) const {
    return [plan = m_plan, folder = folder(), database = m_databasePath](RunRecord record) {
        return storeArtifactRun(std::move(record), plan, folder, database);
    };
}

} // namespace nightjar

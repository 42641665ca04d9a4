#pragma once

#include "models/experiments/artifact_plan.h"
#include "models/experiments/run_job.h"

namespace nightjar {

class ArtifactJob : public RunJob {
public:
    ArtifactJob(ArtifactPlan plan, QString databasePath);

private:
    Storing storing(const QByteArrayList& reports, const HistoryPtr& history) const override;

    ArtifactPlan m_plan;
    QString m_databasePath;
};

} // namespace nightjar

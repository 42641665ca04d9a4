#pragma once

#include "models/experiments/run_job.h"

namespace nightjar {

/// The run of a cell, or both sides of an A/B run.
class ReproductionJob : public RunJob {
public:
    ReproductionJob(RunPlan plan, QString databasePath);

private:
    Storing storing(const QByteArrayList& reports, const HistoryPtr& history) const override;
    void describe(RunProgress& progress, int attempt) const override;

    RunPlan m_plan;
    QString m_databasePath;
};

} // namespace nightjar

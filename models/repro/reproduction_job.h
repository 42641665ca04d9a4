#pragma once

#include "models/repro/run_plan.h"
#include "models/repro/run_record.h"
#include "models/repro/runner_process.h"

#include <QFutureWatcher>
#include <QTemporaryDir>

namespace nightjar {

/// Runs a plan, then stores the report and judges it. The window and the command line both use it.
class ReproductionJob : public QObject {
    Q_OBJECT

public:
    ReproductionJob(RunPlan plan, QString databasePath, QObject* parent = nullptr);
    ~ReproductionJob() override;

    const RunRecord& record() const { return m_record; }
    /// `history` supplies the earlier local runs to compare with.
    void start(HistoryPtr history);
    void cancel();

signals:
    void changed();
    void logged(const QString& text);
    void finished();

private:
    void onRunnerEnded(const RunnerExit& exit);
    void finish(RunRecord::State state, const QString& problem = {});
    QString reportPath() const;
    QString runnersLastWords() const;

    RunPlan m_plan;
    QString m_databasePath;
    HistoryPtr m_history;
    RunRecord m_record;
    QTemporaryDir m_folder;
    RunnerProcess m_process;
    QFutureWatcher<RunRecord> m_storing;
};

} // namespace nightjar

#pragma once

#include "models/repro/attempt.h"

#include <QFutureWatcher>
#include <QTemporaryDir>

namespace nightjar {

/// Runs a plan's attempts, then stores their reports and judges them. The window and the command line both use it.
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
    void startAttempt();
    void showProgress(RunProgress progress);
    void appendLog(const QString& text);
    void onAttemptEnded(const AttemptEnd& end);
    void finish(RunRecord::State state, const QString& problem = {});

    RunPlan m_plan;
    QString m_databasePath;
    HistoryPtr m_history;
    RunRecord m_record;
    QTemporaryDir m_folder;
    std::vector<std::unique_ptr<Attempt>> m_attempts;
    QByteArrayList m_reports; ///< of the attempts that have finished
    bool m_cancelled = false;
    QFutureWatcher<RunRecord> m_storing;
};

} // namespace nightjar

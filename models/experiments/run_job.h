#pragma once

#include "models/experiments/attempt.h"

#include <QFutureWatcher>
#include <QTemporaryDir>

namespace nightjar {

/// Makes some attempts in turn, then stores and judges what they left. The window and the command line both use it.
class RunJob : public QObject {
    Q_OBJECT

public:
    ~RunJob() override;

    const RunRecord& record() const { return m_record; }
    /// `history` supplies the earlier local runs to compare with.
    void start(HistoryPtr history);
    void cancel();

signals:
    void changed();
    void logged(const QString& text);
    void finished();

protected:
    /// Gives the finished record. It runs on a worker thread, because another process's import may hold the write lock.
    using Storing = std::function<RunRecord(RunRecord)>;

    /// `about` has the cell and the target.
    explicit RunJob(Reproduction about);

    /// For temporary files. It is kept if what they hold could not be stored.
    QString folder() const { return m_folder.path(); }
    void addAttempt(std::unique_ptr<Attempt> attempt);
    virtual Storing storing(const QByteArrayList& reports, const HistoryPtr& history) const = 0;
    /// Turns an attempt's progress into the job's.
    virtual void describe(RunProgress& /*progress*/, int /*attempt*/) const {}

private:
    void startAttempt();
    void showProgress(RunProgress progress);
    void appendLog(const QString& text);
    void onAttemptEnded(const AttemptEnd& end);
    void finish(RunRecord::State state, const QString& problem = {});

    HistoryPtr m_history;
    RunRecord m_record;
    QTemporaryDir m_folder;
    std::vector<std::unique_ptr<Attempt>> m_attempts;
    QByteArrayList m_reports; ///< of the attempts that have finished
    bool m_cancelled = false;
    QFutureWatcher<RunRecord> m_storing;
};

} // namespace nightjar

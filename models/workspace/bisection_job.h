#pragma once

#include "models/experiments/bisection/bisector.h"
#include "models/experiments/experiment.h"

#include <QThread>

namespace nightjar {

/// A bisection in the window's list of runs: one that is stored, or one that it carries out on a thread of its own.
class BisectionJob : public QObject {
    Q_OBJECT

public:
    /// Gives what to carry out. It is called on that thread.
    using Plan = std::function<Bisection(Shell&)>;

    explicit BisectionJob(QString databasePath);
    /// Stops it, and waits until it has cleaned up.
    ~BisectionJob() override;

    const RunRecord& record() const { return m_record; }
    /// Null until it is planned. Each step gives a new one.
    const std::shared_ptr<const Bisection>& bisection() const { return m_bisection; }
    QString stateText() const;
    bool runsElsewhere() const { return m_runsElsewhere; }
    bool canResume() const;

    /// Takes what the database says, unless this job is at it.
    void follow(Bisection stored);
    void queue(Plan plan, std::optional<double> budgetSeconds);
    void queueRest();
    void start();
    void cancel();

signals:
    void changed();
    void finished();

private:
    /// On the thread.
    void work();
    void post(std::function<void()> change);
    void adopt(Bisection bisection);
    void settle();

    QString m_databasePath;
    Plan m_plan;
    std::optional<double> m_budgetSeconds;
    RunRecord m_record;
    std::shared_ptr<const Bisection> m_bisection;
    bool m_runsElsewhere = false;
    QTimer m_throttle; ///< painting takes time from what is measured
    std::atomic<bool> m_stop = false;
    std::unique_ptr<QThread> m_thread;
};

} // namespace nightjar

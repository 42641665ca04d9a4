#pragma once

#include "models/import/import_report.h"

#include <QFutureWatcher>
#include <QObject>

#include <atomic>

namespace nightjar {

/// Imports on a worker thread, one import at a time. Paths given meanwhile wait their turn.
class ImportTask : public QObject {
    Q_OBJECT

public:
    static constexpr int progressSteps = 1000;

    explicit ImportTask(QObject* parent = nullptr);
    ~ImportTask() override;

    void start(const QString& databasePath, const QStringList& paths);
    /// Rolls the running import back, and forgets the waiting ones.
    void cancel();
    bool isRunning() const { return m_running.has_value(); }

signals:
    /// `done` is out of progressSteps, or 0 while the total is unknown.
    void progressed(int done, const QString& path);
    void finished(const nightjar::ImportReport& report, const QStringList& paths);
    void failed(const QString& message);

private:
    struct Request {
        QString databasePath;
        QStringList paths;
    };
    struct Ending {
        ImportReport report;
        QString error;
    };

    void startNext();

    QList<Request> m_waiting;
    std::optional<Request> m_running;
    std::atomic<bool> m_cancelled = false;
    QFutureWatcher<Ending> m_watcher;
};

} // namespace nightjar

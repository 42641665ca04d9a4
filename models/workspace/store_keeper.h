#pragma once

#include "models/ingest/import_report.h"
#include "models/store/source_store.h"

#include <QFileSystemWatcher>
#include <QFutureWatcher>
#include <QObject>
#include <QTimer>

#include <atomic>

namespace nightjar {

/// Work on the database that may take long.
struct StoreJob {
    struct Result {
        ImportReport report{};
        QString message{};                    ///< instead of the report's own text
        std::optional<QStringList> folders{}; ///< of a sync: those to watch
        QString error{};
        QStringList paths{}; ///< of an import

        QString text() const { return !error.isEmpty() ? error : !message.isEmpty() ? message : report.text(); }
    };

    QString activity;                                  ///< "Importing"
    std::function<Result(const ImportObserver&)> work; ///< runs on another thread, and may throw nightjar::Error
    bool isBackground = false; ///< nobody asked for it just now, so it shows no progress and speaks only of news
};

/// Runs such jobs on a worker thread, one at a time.
class ImportTask : public QObject {
    Q_OBJECT

public:
    static constexpr int progressSteps = 1000;

    explicit ImportTask(QObject* parent = nullptr);
    ~ImportTask() override;

    void start(const StoreJob& job);
    /// Rolls the running import back, and forgets the waiting ones.
    void cancel();
    bool isRunning() const { return m_running.has_value(); }
    /// Whether cancelling would stop something that the user asked for.
    bool hasUsersWork() const;

signals:
    /// `done` is out of progressSteps, or 0 while the total is unknown.
    void progressed(const QString& stage, int done);
    void finished(const nightjar::StoreJob::Result& result, bool wasBackground);

private:
    void startNext();

    QList<StoreJob> m_waiting;
    std::optional<StoreJob> m_running;
    std::atomic<bool> m_cancelled = false;
    QFutureWatcher<StoreJob::Result> m_watcher;
};

class Workspace;

/// Keeps the open database current and does the user's work on it: imports, sources, removals and backups.
class StoreKeeper : public QObject {
    Q_OBJECT

public:
    explicit StoreKeeper(Workspace& workspace, QObject* parent = nullptr);

    ImportTask& task() { return m_task; }
    const QString& databasePath() const;

    /// Call when another database has been opened.
    void restart();
    void importPaths(const QStringList& paths);
    /// Keeps them for such tables, and reads again the paths or, without any, the sources.
    void assignColumns(const UnassignedTable& table, const std::vector<ColumnAssignment>& columns,
                       const QStringList& paths);
    void refresh();
    void addSource(const Source& source, bool isShared = false);
    void removeSource(const QString& location);
    void removeImport(qint64 id);
    void backUp(const QString& target);

signals:
    /// Not emitted for a background sync without news.
    void reported(const nightjar::StoreJob::Result& result);
    /// Only after something that the user asked for.
    void columnsWanted(const nightjar::UnassignedTable& table, const QStringList& paths);

private:
    void syncInBackground(bool foldersOnly);
    void onFinished(const StoreJob::Result& result, bool wasBackground);
    void showImportedLane();
    void watch(const QStringList& folders);

    Workspace& m_workspace;
    ImportTask m_task;
    QFileSystemWatcher m_watcher;
    QTimer m_settled;    ///< files arrive in bursts
    QTimer m_folderPoll; ///< for what the system does not announce: network file systems, and files rewritten in place
    QTimer m_webPoll;
    QStringList m_toldProblems;
    QStringList m_lanesToShow; ///< once the history has them
};

} // namespace nightjar

#include "models/workspace/import_task.h"

#include "models/domain/error.h"
#include "models/import/importer.h"

#include <QtConcurrentRun>

namespace nightjar {

ImportTask::ImportTask(QObject* parent) : QObject(parent) {
    connect(&m_watcher, &QFutureWatcherBase::progressValueChanged, this,
            [this](int done) { emit progressed(done, m_watcher.progressText()); });
    connect(&m_watcher, &QFutureWatcherBase::finished, this, [this] {
        const QStringList paths = std::exchange(m_running, std::nullopt).value_or(Request()).paths;
        const Ending ending = m_watcher.result();
        if (ending.error.isEmpty())
            emit finished(ending.report, paths);
        else
            emit failed(ending.error);
        startNext();
    });
}

ImportTask::~ImportTask() {
    cancel();
    m_watcher.waitForFinished();
}

void ImportTask::start(const QString& databasePath, const QStringList& paths) {
    m_waiting.push_back({databasePath, paths});
    startNext();
}

void ImportTask::cancel() {
    m_waiting.clear();
    // Not the future's own cancel(), which would hide the report of an import that had already committed.
    m_cancelled = true;
}

void ImportTask::startNext() {
    if (m_running || m_waiting.isEmpty())
        return;
    m_cancelled = false;
    const Request request = m_running.emplace(m_waiting.takeFirst());
    m_watcher.setFuture(QtConcurrent::run([request, &cancelled = m_cancelled](QPromise<Ending>& promise) {
        promise.setProgressRange(0, progressSteps);
        const auto observe = [&](const ImportProgress& progress) {
            const qint64 done = progress.bytesTotal > 0 ? progress.bytesDone * progressSteps / progress.bytesTotal : 0;
            promise.setProgressValueAndText(static_cast<int>(done), progress.path);
            return !cancelled;
        };
        try {
            promise.addResult(Ending{importPaths(request.databasePath, request.paths, observe), {}});
        } catch (const Error& error) {
            promise.addResult(Ending{{}, error.message()});
        }
    }));
    emit progressed(0, request.paths.value(0));
}

} // namespace nightjar

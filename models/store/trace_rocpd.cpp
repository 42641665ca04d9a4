// rocprofv3's database. It is here and not among the readers, since it is SQL.
#include "models/readers/traces/trace_events.h"
#include "models/readers/traces/trace_reader.h"
#include "models/store/sql_values.h"
#include "models/store/trace_store.h"

#include <QDeadlineTimer>
#include <QFileInfo>
#include <QUrl>

#include <sqlite3.h>

namespace nightjar {
namespace {

/// A view in a file from elsewhere may never end.
struct RocpdLimits {
    qint64 rowsLeft = 0;
    QDeadlineTimer nextRow{};
};

void readRocpdView(SQLite::Database& database, bool isCopy, RocpdLimits& limits, tracing::TraceEvents& events,
                   const std::function<void()>& onProgress) {
    constexpr std::chrono::seconds longestForARow(30);
    SQLite::Statement query(database,
                            isCopy ? "SELECT start, [end], 'Memory copy: ' || name, 'of copies' FROM memory_copies"
                                   : "SELECT start, [end], name, queue_id FROM kernels");
    for (limits.nextRow.setRemainingTime(longestForARow); query.executeStep();
         limits.nextRow.setRemainingTime(longestForARow)) {
        constexpr qint64 rowsAtATime = 4096;
        if (--limits.rowsLeft % rowsAtATime == 0)
            onProgress();
        const qint64 start = query.getColumn(0).getInt64();
        const qint64 end = query.getColumn(1).getInt64();
        if (limits.rowsLeft < 0 || !query.getColumn(0).isInteger() || start < 0 || end < start ||
            end >= tracing::latestTime)
            throw InputError(QString("the rocpd database is damaged: record %1 has no valid start and end")
                                 .arg(events.gpu.size() + 1));
        events.gpu.push_back(
            {start, end, -1, 0,
             events.texts.idOf(tracing::withoutDescriptorSuffix(sql::text(query.getColumn(2))).toStdString()),
             events.texts.idOf(query.getColumn(3).getString()), isCopy});
    }
}

} // namespace

Trace readRocpd(const QString& path, const std::function<void()>& onProgress) {
    tracing::TraceEvents events{TraceFormat::Rocpd};
    RocpdLimits limits{QFileInfo(path).size()};
    try {
        // Nothing is written beside it, so a folder that is read-only will do.
        const QByteArray address = QUrl::fromLocalFile(QFileInfo(path).absoluteFilePath()).toEncoded() + "?immutable=1";
        SQLite::Database database(address.toStdString(), SQLite::OPEN_READONLY | SQLite::OPEN_URI);
        const auto has = [&](const std::string& pattern) {
            return database.execAndGet("SELECT count(*) FROM sqlite_master WHERE name GLOB '" + pattern + "'")
                       .getInt() > 0;
        };
        if (!has("kernels") || !has("rocpd_*"))
            throw NotATrace("a database, but not the one that rocprofv3 writes");
        const bool hasCopies = has("memory_copies");
        constexpr int instructionsAtATime = 100'000;
        sqlite3_progress_handler(
            database.getHandle(), instructionsAtATime,
            [](void* state) { return static_cast<RocpdLimits*>(state)->nextRow.hasExpired() ? 1 : 0; }, &limits);
        readRocpdView(database, false, limits, events, onProgress);
        if (hasCopies)
            readRocpdView(database, true, limits, events, onProgress);
    } catch (const SQLite::Exception& error) {
        throw InputError(QString("the database cannot be read; it may be cut short: ") + error.what());
    }
    return tracing::reduce(std::move(events));
}

} // namespace nightjar

#pragma once

#include "models/core/timestamp.h"
#include "models/readers/traces/trace.h"

#include <functional>

namespace SQLite {
class Database;
}

// Reduced traces, and what they belong to.
namespace nightjar {

class StoreWriter;

/// A build's cell, or one side of "Profile both".
struct TraceOwner {
    QString lane{};
    std::optional<Timestamp> time{}; ///< of the build, or of the capture
    QString cell{};                  ///< empty for the build as a whole
    QString subject{};               ///< the finding or experiment of a capture
    bool isAfter = false;
    QString label{}; ///< what that side ran
};

struct StoredTrace {
    qint64 id = 0;
    TraceOwner owner;
};

/// What a History knows of the traces. Their content is read when it is asked for.
struct TraceCatalog {
    QString databasePath;
    std::vector<StoredTrace> traces; ///< oldest first

    /// Those that `belongs` accepts; nothing if there are none. Throws nightjar::Error.
    std::optional<Profile> load(const QString& label, const std::function<bool(const TraceOwner&)>& belongs) const;
};

TraceCatalog loadTraceCatalog(SQLite::Database& database, const QString& databasePath);

/// `packed` is from packTrace(). False if the owner has this trace already.
bool addTrace(StoreWriter& writer, const TraceOwner& owner, const QString& source, const QByteArray& packed);

bool hasTraceFrom(SQLite::Database& database, const QString& project, const QString& source, const QByteArray& packed);

/// A report that is stored, as a place to attach traces to.
struct ReportPlace {
    qint64 id = 0;
    QString lane;
    Timestamp time;
    QString commit;
    QString source;
    QString project;
    qint64 importId = 0;
};
std::vector<ReportPlace> listReportPlaces(SQLite::Database& database);

struct RowPlace {
    QString cell;
    QString entry;
    QString matrixFolder;
};
std::vector<RowPlace> listRowPlaces(SQLite::Database& database, qint64 reportId);
/// The reports with a row that names this folder.
std::vector<qint64> reportsWithMatrixFolder(SQLite::Database& database, const QString& folder);

/// rocprofv3's own database, which is only read. Throws InputError, and NotATrace for any other database.
Trace readRocpd(const QString& path, const std::function<void()>& onProgress);

} // namespace nightjar

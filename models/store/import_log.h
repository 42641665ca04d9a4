#pragma once

#include "models/core/timestamp.h"

#include <vector>

namespace nightjar {

struct PastImport {
    qint64 id = 0;
    Timestamp time;
    QString origin;
    QString project;
    QString added;
};

/// Oldest first. These throw nightjar::Error.
std::vector<PastImport> listImports(const QString& databasePath);

/// Removes what that import added. Triage and local runs stay. The database is first copied to the path returned.
QString removeImport(const QString& databasePath, qint64 id);

} // namespace nightjar

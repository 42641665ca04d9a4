#pragma once

#include "models/core/annotations.h"

namespace SQLite {
class Database;
}

// Those that take a path throw nightjar::Error.
namespace nightjar {

Annotations loadAnnotations(SQLite::Database& database);

/// An edit of a finding is stored together with that finding's anchor, so that it can always be found again.
void storeEdit(const QString& databasePath, const Edit& edit, const std::optional<FindingAnchor>& anchor = {});

/// Returns the edit that was undone, or nothing if there was none left.
std::optional<Edit> undoLastEdit(const QString& databasePath);

void storeAnchors(const QString& databasePath, const std::vector<FindingAnchor>& anchors);

} // namespace nightjar

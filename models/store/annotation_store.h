#pragma once

#include "models/core/annotations.h"

namespace SQLite {
class Database;
}

// Those that take a path throw nightjar::Error.
namespace nightjar {

Annotations loadAnnotations(SQLite::Database& database);

/// As one step, for undo.
void storeEdits(const QString& databasePath, const std::vector<AnchoredEdit>& edits);
void storeEdit(const QString& databasePath, const Edit& edit, const std::optional<FindingAnchor>& anchor = {});

/// Takes back the last step. Returns its last edit, or nothing if there was none left.
std::optional<Edit> undoLastEdit(const QString& databasePath);

void writeAnchors(SQLite::Database& database, const std::vector<FindingAnchor>& anchors);
void storeAnchors(const QString& databasePath, const std::vector<FindingAnchor>& anchors);

} // namespace nightjar

#pragma once

#include "models/report/tables/text_table.h"

#include <vector>

namespace nightjar {

/// A key of a document, with its value or what lies under it.
struct DocumentNode {
    QString name{};
    QString value{};
    Mark mark = Mark::None; ///< where it states a pass or a fail
    std::vector<DocumentNode> children{};
    QString exactValue{}; ///< where `value` is rounded
};

/// The top-level keys of a stored document. Throws nightjar::Error.
std::vector<DocumentNode> documentTree(const QString& databasePath, qint64 documentId);

} // namespace nightjar

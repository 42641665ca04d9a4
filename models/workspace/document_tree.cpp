#include "models/workspace/document_tree.h"

#include "models/core/wording.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "models/readers/json/json.h"
#include "models/store/documents.h"

#include <cmath>
#include <utility>

namespace nightjar {
namespace {

DocumentNode nodeOf(const std::string& key, const Json& value) {
    DocumentNode node{QString::fromStdString(key)};
    if (const auto passes = statedOutcome(key, value))
        node.mark = *passes ? Mark::Pass : Mark::Fail;
    if (!value.is_structured()) {
        node.value = value.is_string() ? value.get<QString>() : QString::fromStdString(value.dump());
        if (value.is_number_float() && value.get<double>() != std::trunc(value.get<double>()))
            node.exactValue = std::exchange(node.value, QString::number(value.get<double>(), 'g', 6));
        return node;
    }
    node.value = counted(static_cast<qint64>(value.size()), value.is_array() ? "item" : "key");
    for (const auto& member : value.items()) {
        const DocumentNode& child = node.children.emplace_back(nodeOf(member.key(), member.value()));
        // So that a folded cell shows its own outcome.
        if (child.children.empty() && child.mark != Mark::None && node.mark != Mark::Fail) {
            node.mark = child.mark;
            node.value = child.name + ": " + child.value;
        }
    }
    return node;
}

} // namespace

std::vector<DocumentNode> documentTree(const QString& databasePath, qint64 documentId) {
    return nodeOf({}, storedDocument(databasePath, documentId)).children;
}

} // namespace nightjar

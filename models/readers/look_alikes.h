#pragma once

#include <QByteArrayView>
#include <QString>

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

/// Says what a document is, when it is no report: these files lie beside reports and are easily taken for them.
QString describeUnreadDocument(const nlohmann::ordered_json& document);

/// Whether text that does not parse was meant to be a report, going by its first bytes.
bool beginsLikeReport(QByteArrayView head);

/// Why a file that begins so, and is no JSON, is not read.
QString describeUnreadText(const QString& head);

} // namespace nightjar

#pragma once

#include "models/analysis/analysis.h"

// Findings and values in the few words that a row or a title has room for.
namespace nightjar {

/// For people: "throughput".
QString labelOf(const Metric& metric);

/// In a unit that suits `like`, since benchmark tools give seconds in nanoseconds, and gigabytes in bytes.
QString readableText(Metric info, std::optional<double> value, std::optional<double> like, bool withUnit = true);

/// Whether it grew too much for a percentage to be read.
bool isManyfold(const FindingItem& item);

/// "−14%", "×260", "changed"
QString amountText(const FindingItem& item);

struct FindingBrief {
    QString what;    ///< "Throughput"
    QString amount;  ///< "−14%"
    QString where;   ///< "inference_offline +2"
    QString since;   ///< "Sep 2"
    QString suspect; ///< the culprit, else what changed at the same time: "ROCm, torch"
};
FindingBrief briefOf(const Analysis& analysis, const Finding& finding);

/// Leaves out the parts that all of the names share, if they are long.
QStringList distinguishingNames(const QStringList& names);

} // namespace nightjar

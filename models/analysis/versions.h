#pragma once

#include "models/core/build.h"

// Builds seen by their properties.
namespace nightjar {

/// Those that any of the builds states, in the usual order.
QStringList propertyKeys(const BuildList& builds);
/// Without those that change with most builds, and so mark no stretch of them. The leading ones always stay.
QStringList steadyPropertyKeys(const BuildList& builds);

struct VersionGroup {
    QString version;
    BuildList builds;
};
/// In version order. Builds that do not state the property are left out.
std::vector<VersionGroup> groupByVersion(const BuildList& builds, const QString& key);

/// Consecutive builds with the same steady properties, as indices into the list.
struct StackSpan {
    int first = 0;
    int last = 0;
    Properties stack{};   ///< the leading properties, and those that tell the spans apart
    QString tellingKey{}; ///< the first of those that differs between any two spans

    /// Ever shorter.
    QStringList labels() const;
};
/// A build without properties neither starts nor ends a span.
std::vector<StackSpan> stackSpans(const BuildList& builds);

} // namespace nightjar

#pragma once

#include "models/analysis/analysis.h"
#include "models/workspace/workspace.h"

namespace nightjar {

/// Something in the history that can be looked up by name.
struct Destination {
    enum class Kind { Finding, Cell, Metric, Artifact, Build };
    Kind kind;
    QString name;
    QString detail;
    Selection selection;
};

/// Findings by urgency, then cells and metrics, then artifacts and builds from the newest. A cell leads to its newest
/// build, in the preferred lane if it ran there.
std::vector<Destination> destinationsOf(const Analysis& analysis, const Lane& preferred);

} // namespace nightjar

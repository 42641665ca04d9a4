#pragma once

#include "models/domain/history.h"
#include "models/findings/finding.h"
#include "models/findings/metric_series.h"

#include <map>

namespace nightjar {

/// What one lane's nights show. Of what users decide, only exclusions and directions bear on it, so it outlasts a
/// triage.
struct LaneAnalysis {
    BuildList ran; ///< the builds that count, and in which something ran
    std::map<std::pair<QString, QString>, std::vector<MetricSeries>> series; ///< by cell and metric
    std::vector<Finding> findings; ///< still without ids, triage and other lanes' evidence
};

/// Fits are kept in the cache folder, if one is named.
LaneAnalysis analyseLane(const History& history, const QString& lane, const QString& cacheFolder);

/// Whether what analyseLane() gave for one history holds for the other, pointers included.
bool sharesLaneAnalyses(const History& a, const History& b);

} // namespace nightjar

#pragma once

#include "models/analysis/artifacts/artifact_findings.h"
#include "models/analysis/findings/finding.h"
#include "models/analysis/findings/metric_series.h"
#include "models/core/history.h"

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

/// A history with everything that was found in it. It is never changed once made, so threads may share it.
struct Analysis {
    HistoryPtr history = std::make_shared<History>();
    QStringList cells;             ///< of all lanes
    std::vector<Finding> findings; ///< most urgent first
    QMap<QString, std::shared_ptr<const LaneAnalysis>> lanes;
    std::vector<ArtifactFinding> artifactFindings;
    bool isPending = false; ///< the nights have not been looked at yet, so that no findings means nothing

    /// These give null if there is none.
    const ArtifactFinding* findingOf(const Artifact& artifact) const;
    const Finding* findingWithId(const QString& id) const;
    /// One for each set-up that the cell has had, oldest first.
    std::span<const MetricSeries> seriesOf(const QString& lane, const QString& cell, const QString& metric) const;
    /// Those that the cell was part of in this build or, without a cell, that begin in it. The newest first.
    std::vector<const Finding*> findingsAt(const Build& build, const QString& cell) const;
    QString shortName(const QString& cell) const;
};

using AnalysisPtr = std::shared_ptr<const Analysis>;

/// Looks at every lane but `local`. Fits are kept in the cache folder, if one is named. What still holds of `earlier`
/// is not worked out again.
AnalysisPtr analyse(HistoryPtr history, const QString& cacheFolder = {}, const Analysis& earlier = {});

/// What can be shown while analyse() works.
AnalysisPtr pendingAnalysis(HistoryPtr history);

/// Loads and analyses a database, and remembers there where each finding now lies. Throws nightjar::Error.
AnalysisPtr loadAnalysis(const QString& databasePath);
/// The same, for a history that has been loaded from it.
AnalysisPtr analyseStored(const QString& databasePath, HistoryPtr history, const Analysis& earlier = {});

/// Throws InputError, saying whether the finding never existed or no longer does.
const Finding& requireFinding(const Analysis& analysis, const QString& id);

/// Tells a finding's id from a cell's name, where either may be given.
bool looksLikeFindingId(const QString& text);

} // namespace nightjar

#pragma once

#include "models/analysis/catalog.h"
#include "models/analysis/findings/finding.h"
#include "models/analysis/findings/metric_series.h"
#include "models/core/history.h"

#include <map>

namespace nightjar {

/// What one lane's nights show. Of what users decide, only exclusions and directions bear on it, so it outlasts a
/// triage.
struct LaneAnalysis {
    BuildList ran; ///< the builds that count, and in which something ran, in the order of their code
    std::map<std::pair<QString, QString>, std::vector<MetricSeries>> series; ///< by cell and metric
    std::vector<Finding> findings; ///< still without ids, triage and other lanes' evidence
    const Build* newest = nullptr; ///< of the builds that count, whatever ran in it
    bool isScheduled = true;       ///< else it runs for each commit, and no day goes unobserved
};

/// A history with everything that was found in it. It is never changed once made, so threads may share it.
struct Analysis {
    HistoryPtr history = std::make_shared<History>();
    CellCatalog cells;             ///< of all lanes
    std::vector<Finding> findings; ///< most urgent first
    QMap<Lane, std::shared_ptr<const LaneAnalysis>> lanes;
    bool isPending = false; ///< the nights have not been looked at yet, so that no findings means nothing

    /// These give null if there is none.
    const Finding* findingOf(const Artifact& artifact) const;
    const Finding* findingWithId(const QString& id) const;
    /// One for each set-up that the cell has had, oldest first.
    std::span<const MetricSeries> seriesOf(const Lane& lane, const QString& cell, const QString& metric) const;
    /// Those that the cell was part of in this build or, without a cell, that begin in it. The newest first.
    std::vector<const Finding*> findingsAt(const Build& build, const QString& cell) const;
    QString shortName(const QString& cell) const { return cells.shortName(cell); }
};

using AnalysisPtr = std::shared_ptr<const Analysis>;

/// Looks at every lane, but at no experiment. Fits are kept in the cache folder, if one is named. What still holds of
/// `earlier` is not worked out again.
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

/// The artifact of that name, or the newest of the finding with that id. Null if the text names neither sort of
/// thing, or a finding about builds. Throws InputError if there is none.
const Artifact* artifactNamed(const Analysis& analysis, const QString& text);

} // namespace nightjar

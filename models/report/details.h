#pragma once

#include "models/analysis/analysis.h"
#include "models/experiments/experiment.h"
#include "models/report/document.h"

// What the inspector shows. Metrics, cells and findings in it are links, with the schemes below.
namespace nightjar {

inline const QString metricLinkScheme = QStringLiteral("metric");
inline const QString cellLinkScheme = QStringLiteral("cell");
inline const QString findingLinkScheme = QStringLiteral("finding");
inline const QString profileLinkScheme = QStringLiteral("profile");

doc::Document cellDetails(const Analysis& analysis, const Build& build, const QString& cell);
doc::Document buildDetails(const Analysis& analysis, const Build& build);
doc::Document findingDetails(const Analysis& analysis, const Finding& finding);
doc::Document runDetails(const RunRecord& record);

} // namespace nightjar

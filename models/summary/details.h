#pragma once

#include "models/domain/history.h"
#include "models/repro/run_record.h"
#include "models/summary/document.h"

// What the inspector shows. Metrics and cells in it are links, with the schemes below.
namespace nightjar {

inline const QString metricLinkScheme = QStringLiteral("metric");
inline const QString cellLinkScheme = QStringLiteral("cell");

doc::Document cellDetails(const History& history, const Build& build, const QString& cell);
doc::Document buildDetails(const Build& build);
doc::Document parityDetails(const ParityReport& report);
doc::Document runDetails(const RunRecord& record);

} // namespace nightjar

#pragma once

#include "models/findings/analysis.h"
#include "models/summary/document.h"

#include <functional>

namespace nightjar {

struct ChartRequest {
    QString lane;
    QString cell;
    QString metric;
    const Build* focus = nullptr; ///< a long history is cut to the builds around this one
};

/// Returns a PNG. Charts need widgets, so the application supplies this.
using ChartRenderer = std::function<QByteArray(const Analysis&, const ChartRequest&)>;

struct SummaryContext {
    const Analysis& analysis;
    QStringList nativeCells{};   ///< what the bundled runner can run, so that no other cell is offered to it
    ChartRenderer renderChart{}; ///< without one, there are no charts

    const History& history() const { return *analysis.history; }
    void addChart(doc::Document& out, const ChartRequest& request) const;
};

/// The chart of a finding's most telling item. Nothing for a finding without cells.
std::optional<ChartRequest> chartOf(const Finding& finding);

} // namespace nightjar

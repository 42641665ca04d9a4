#include "models/summary/summary_context.h"

namespace nightjar {

void SummaryContext::addChart(doc::Document& out, const ChartRequest& request) const {
    if (renderChart)
        out.image({request.metric + " of " + request.cell + " in the " + request.lane + " lane",
                   renderChart(analysis, request)});
}

std::optional<ChartRequest> chartOf(const Finding& finding) {
    if (finding.items.empty())
        return std::nullopt;
    const FindingItem& lead = finding.items.front();
    return ChartRequest{finding.lane(), lead.cell, lead.metric.isEmpty() ? stepTimeMetric : lead.metric,
                        finding.episode.firstSeen};
}

} // namespace nightjar

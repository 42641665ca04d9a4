#include "models/report/subject.h"

namespace nightjar {

std::vector<const Result*> BuildSubject::rows() const {
    if (!cell.isEmpty())
        return {build->find(cell)};
    std::vector<const Result*> all;
    all.reserve(build->results.size());
    for (const Result& result : build->results)
        all.push_back(&result);
    return all;
}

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

#include "models/report/inbox.h"

#include "models/report/failure_text.h"

#include <algorithm>

namespace nightjar {
namespace {

enum class Shelf { Open, Triaged, Setup, Improvements, Recovered, Retired };

Shelf shelfOf(const Analysis& analysis, const Finding& finding) {

    if (finding.isProblem())
        return !finding.isActive()                         ? Shelf::Recovered
               : finding.triage.state == TriageState::Open ? Shelf::Open
                                                           : Shelf::Triaged;
    if (!finding.isActive() || isRetired(analysis, finding))
        return Shelf::Retired;
    return finding.kind == FindingKind::Improvement ? Shelf::Improvements : Shelf::Setup;
}

} // namespace

std::vector<InboxSection> inboxOf(const Analysis& analysis, const std::vector<const Finding*>& findings) {
    std::vector<InboxSection> sections{{"Open"},
                                       {"Triaged, and still there"},
                                       {"Changes of set-up"},
                                       {"Improvements", true},
                                       {"Recovered", true},
                                       {"Older improvements and changes of set-up", true}};
    for (const Finding* finding : findings) {
        std::vector<InboxRow>& rows = sections.at(static_cast<std::size_t>(shelfOf(analysis, *finding))).rows;
        const auto isRelated = [&](const InboxRow& row) { return areRelatedFailures(*row.finding, *finding); };
        const auto lead = finding->kind == FindingKind::Failure ? std::ranges::find_if(rows, isRelated) : rows.end();
        if (lead != rows.end())
            lead->related.push_back(finding);
        else
            rows.push_back({finding});
    }
    std::erase_if(sections, [](const InboxSection& section) { return section.rows.empty(); });
    return sections;
}

bool isRetired(const Analysis& analysis, const Finding& finding) {
    constexpr std::chrono::days goodNewsLasts(30);
    return !finding.isProblem() && analysis.lanes[finding.lane]->newest->generatedAt - finding.since() > goodNewsLasts;
}

QString noveltyKey(const Finding& finding) {
    return finding.id + nameOf(finding.kind) + (finding.isProvisional() ? "?" : "") +
           (finding.whyReopened.isEmpty() ? "" : "!");
}

std::vector<const Finding*> ProblemWatch::newIn(const Analysis& analysis) {
    std::vector<const Finding*> fresh;
    if (analysis.isPending || analysis.history->isEmpty())
        return fresh;
    QSet<QString> known = m_known.value_or(QSet<QString>());
    for (const Finding& finding : analysis.findings) {
        if (m_known && finding.failsCheck() && !finding.isPart && !known.contains(noveltyKey(finding)))
            fresh.push_back(&finding);
        known << noveltyKey(finding);
    }
    m_known = known;
    return fresh;
}

} // namespace nightjar

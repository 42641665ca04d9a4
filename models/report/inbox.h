#pragma once

#include "models/analysis/analysis.h"

#include <QSet>

// The findings as someone on triage duty goes through them.
namespace nightjar {

struct InboxRow {
    const Finding* finding = nullptr;
    std::vector<const Finding*> related{}; ///< other failures of its entry
};

struct InboxSection {
    QString title;
    bool isFolded = false;
    std::vector<InboxRow> rows{};
};

/// Of findings that come most urgent first. Sections without a row are left out.
std::vector<InboxSection> inboxOf(const Analysis& analysis, const std::vector<const Finding*>& findings);

/// An improvement or a change of set-up that is old enough to be simply how things are.
bool isRetired(const Analysis& analysis, const Finding& finding);

/// Differs once the finding is confirmed or has opened again, since that is news too.
QString noveltyKey(const Finding& finding);

/// Tells of each problem that fails the check, once.
class ProblemWatch {
public:
    /// What the first complete analysis holds is taken as known.
    std::vector<const Finding*> newIn(const Analysis& analysis);

private:
    std::optional<QSet<QString>> m_known;
};

} // namespace nightjar

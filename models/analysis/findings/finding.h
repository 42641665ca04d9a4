#pragma once

#include "models/core/annotations.h"

namespace nightjar {

/// When something was so. The builds are of one lane, and point into a History.
struct Episode {
    const Build* lastGood = nullptr; ///< null if it was so from the start
    const Build* firstSeen = nullptr;
    const Build* lastSeen = nullptr;
    const Build* recovered = nullptr; ///< null while nothing shows that it is over

    bool isActive() const { return recovered == nullptr; }
};

/// One cell's part in a finding.
struct FindingItem {
    QString cell;
    QString metric{}; ///< empty when the cell as a whole failed or went missing
    std::optional<double> before{};
    std::optional<double> after{};
    Episode episode{};
    std::optional<double> latest{}; ///< set when it has moved on from `after`
    bool provisional = false;
    const Build* gradualUntil = nullptr; ///< set when the change built up over the nights until this one
    bool includesStartUp = false;
    QString remark{};
    Direction direction = Direction::None; ///< of the metric, as the user has set it

    std::optional<double> changePercent() const;
};

/// Changes of one kind that began in one build.
struct Finding {
    QString id{};
    FindingKind kind = FindingKind::Failure;
    Episode episode{};
    std::vector<FindingItem> items{}; ///< the most telling first; none for an outage or missing nights
    bool isPart = false;              ///< split from a larger finding by the user
    QString parentId{}; ///< new nights divided it from this finding, whose triage it has until it gets its own
    Triage triage{};
    const Build* reference = nullptr; ///< of another lane, standing in for a last good build
    QStringList evidence{};           ///< what other lanes show, in sentences

    const QString& lane() const { return episode.firstSeen->lane; }
    bool isActive() const { return episode.isActive(); }
    bool isProvisional() const;
    bool isMissingNights() const { return kind == FindingKind::Missing && items.empty(); }
    const Build* gradualUntil() const { return items.empty() ? nullptr : items.front().gradualUntil; }
    /// An active, open and confirmed regression or drift.
    bool failsCheck() const;
    /// In the order of the items, each once.
    QStringList cells() const;
    /// The first item of each of the first few reasons that its cells give.
    std::vector<const FindingItem*> itemsByReason() const;
    FindingAnchor anchor() const;
};

/// A change in one cell, before it is grouped with others.
struct Change {
    FindingKind kind = FindingKind::Failure;
    FindingItem item;
};

} // namespace nightjar

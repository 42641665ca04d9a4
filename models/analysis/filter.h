#pragma once

#include "models/domain/history.h"

namespace nightjar {

/// An empty part lets everything through.
struct Filter {
    Track track{};
    QString rocm{};
    QString torch{};
    QDate from{};
    QDate to{};
    QString text{};

    bool operator==(const Filter&) const = default;
    bool narrows() const { return *this != Filter{track}; }
    bool admitsSameBuildsAs(const Filter& other) const {
        return *this == Filter{other.track, other.rocm, other.torch, other.from, other.to, text};
    }
    bool admits(const Build& build) const;
    /// Every word of the text must be in the name, in any case.
    bool admitsName(const QString& name) const;
};

BuildList filterBuilds(const History& history, const Filter& filter);

} // namespace nightjar

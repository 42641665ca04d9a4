#include "models/analysis/filter.h"

#include "models/analysis/versions.h"

#include <algorithm>

namespace nightjar {

bool Filter::admits(const Build& build) const {
    const QDate date = utcDate(build.generatedAt);
    return build.track() == track && (rocm.isEmpty() || versionOf(build, VersionAxis::Rocm) == rocm) &&
           (torch.isEmpty() || versionOf(build, VersionAxis::Torch) == torch) && (!from.isValid() || date >= from) &&
           (!to.isValid() || date <= to);
}

bool Filter::admitsName(const QString& name) const {
    return std::ranges::all_of(text.split(' ', Qt::SkipEmptyParts),
                               [&](const QString& word) { return name.contains(word, Qt::CaseInsensitive); });
}

BuildList filterBuilds(const History& history, const Filter& filter) {
    BuildList builds = history.allBuilds();
    std::erase_if(builds, [&](const Build* build) { return !filter.admits(*build); });
    return builds;
}

} // namespace nightjar

#pragma once

#include "models/core/artifact.h"

// Upstream's files state no time. They are ordered by when they were last modified, which copying changes, so that
// time is never passed off as the day on which they ran.
namespace nightjar {

/// As the source of what came from it.
inline constexpr QLatin1String bundledSample("the bundled sample");

enum class DateOrigin { OwnRun, User, File, None };
template <>
struct EnumNames<DateOrigin> {
    static constexpr std::array names{"run", "user", "file", "none"};
};

DateOrigin dateOriginOf(const Artifact& artifact);

/// "2026-09-02", "2026-09-02 (file's date)" or "no date".
QString dateText(const Artifact& artifact);
/// Empty if it has no date.
QString isoText(const Artifact& artifact);

} // namespace nightjar

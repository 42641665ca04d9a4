#pragma once

#include "models/domain/enum_names.h"

namespace nightjar {

inline const QString stepTimeMetric = QStringLiteral("mean_step_time_ms");
inline const QString medianStepTimeMetric = QStringLiteral("step_time_p50");
inline const QString wallClockMetric = QStringLiteral("mean_wall_clock_sec");
inline const QString entryDurationMetric = QStringLiteral("duration_sec");

/// Which way is better.
enum class Direction {
    Lower,
    Higher,
    Unchanged, ///< checksums, losses and totals: any difference matters
    Zero,      ///< counters of faults
    None,      ///< describes the set-up, or unknown
};
template <>
struct EnumNames<Direction> {
    static constexpr std::array names{"lower", "higher", "unchanged", "zero", "none"};
};

/// For a metric where lower or higher is better.
constexpr bool isWorse(Direction better, bool rose) {
    return rose == (better == Direction::Lower);
}

struct MetricInfo {
    QString unit;
    Direction direction = Direction::None;
    bool describesSetup = false;
    bool isFingerprint = false; ///< two values are equal or not; their distance means nothing

    /// Timings and rates vary from run to run, so they are rounded for display; everything else is shown in full.
    bool isNoisy() const { return direction == Direction::Lower || direction == Direction::Higher; }
};

/// Unit and direction, from the nightly's own definitions or, for other metrics, from the words in the name.
MetricInfo metricInfo(const QString& metric);

/// "lower is better"; empty for Direction::None.
QString directionText(Direction direction);

} // namespace nightjar

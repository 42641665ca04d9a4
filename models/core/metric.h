#pragma once

#include "models/core/enum_names.h"

#include <QStringList>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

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

/// A finite value. What was not measured has no Measurement, never a zero.
struct Measurement {
    const QString& metric;
    double value = 0;
};

/// A row's values, in the report's order. Rows that hold the same metrics share one list of their names.
class Measurements {
public:
    class Iterator {
    public:
        Iterator(const Measurements& owner, std::size_t index) : m_owner(&owner), m_index(index) {}

        Measurement operator*() const {
            return {m_owner->m_metrics[static_cast<qsizetype>(m_index)], m_owner->m_values[m_index]};
        }
        void operator++() { ++m_index; }
        bool operator==(const Iterator&) const = default;

    private:
        const Measurements* m_owner;
        std::size_t m_index;
    };

    Measurements() = default;
    /// A value for each metric.
    Measurements(QStringList metrics, std::vector<double> values)
        : m_metrics(std::move(metrics)), m_values(std::move(values)) {}

    void add(const QString& metric, double value) {
        m_metrics << metric;
        m_values.push_back(value);
    }

    std::optional<double> value(const QString& metric) const {
        // Qt's own comparison is a call into its library, and this runs for every point of every chart.
        const auto found = std::ranges::find_if(m_metrics, [&](const QString& name) {
            return name.size() == metric.size() &&
                   std::memcmp(name.constData(), metric.constData(), name.size() * sizeof(QChar)) == 0;
        });
        return found == m_metrics.end() ? std::nullopt : std::optional(m_values[found - m_metrics.begin()]);
    }

    const QStringList& metrics() const { return m_metrics; }
    std::span<const double> values() const { return m_values; }
    Iterator begin() const { return {*this, 0}; }
    Iterator end() const { return {*this, m_values.size()}; }

private:
    QStringList m_metrics;
    std::vector<double> m_values;
};

} // namespace nightjar

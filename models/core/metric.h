#pragma once

#include "models/core/enum_names.h"

#include <QList>
#include <QMap>

#include <optional>
#include <span>
#include <vector>

namespace nightjar {

// What any reader calls these, if its format has them.
inline const QString stepTimeMetric = QStringLiteral("mean_step_time_ms");
inline const QString medianStepTimeMetric = QStringLiteral("step_time_p50");
inline const QString wallClockMetric = QStringLiteral("mean_wall_clock_sec");

/// Which way is better.
enum class Direction {
    Lower,
    Higher,
    Unchanged, ///< checksums, losses and totals: any difference matters
    Zero,      ///< counters of faults
    None,      ///< unknown, or no result at all
};
template <>
struct EnumNames<Direction> {
    static constexpr std::array names{"lower", "higher", "unchanged", "zero", "none"};
};

/// For a metric where lower or higher is better.
constexpr bool isWorse(Direction better, bool rose) {
    return rose == (better == Direction::Lower);
}

/// "lower is better"; empty for Direction::None.
QString directionText(Direction direction);

/// What kind of thing a metric measures.
enum class Role {
    Unknown,
    Timing,
    Rate,
    Size,
    Quality,     ///< a loss, an accuracy or an error
    Fingerprint, ///< two values are equal or not; their distance means nothing
    Counter,
    Setup,   ///< defines the work, so that results under another value cannot be compared
    Context, ///< describes the run and is no result, such as a rank or a time limit
};
template <>
struct EnumNames<Role> {
    static constexpr std::array names{"unknown",     "timing",  "rate",  "size",   "quality",
                                      "fingerprint", "counter", "setup", "context"};
};

struct Metric {
    QString name{};
    QString unit{};
    Direction direction = Direction::None;
    Role role = Role::Unknown;
    QString label{};  ///< for people
    QString method{}; ///< how it was taken; values that were taken in different ways cannot be compared
    bool includesStartUp = false;
    bool isOfEntry = false; ///< it belongs to the whole entry, and is repeated on each of its cells
    bool isGuessed = false; ///< from its name, since the reader did not know

    bool operator==(const Metric&) const = default;
    /// Timings and rates vary from run to run, so they are rounded for display; everything else is shown in full.
    bool isNoisy() const { return direction == Direction::Lower || direction == Direction::Higher; }
    /// Whether a change in it is told in percent.
    bool isContinuous() const {
        return isNoisy() || (direction == Direction::None && !describesRun() && !isFingerprint());
    }
    bool isFingerprint() const { return role == Role::Fingerprint; }
    bool describesRun() const { return role == Role::Setup || role == Role::Context; }
};

/// The one copy of an equal metric. It lasts as long as the program, so millions of rows can point to it.
const Metric& intern(const Metric& metric);
/// The last resort: what the words of the name suggest. It is interned.
const Metric& guessMetric(const QString& name);

/// Of interned metrics.
using MetricList = QList<const Metric*>;

/// The value may be NaN or infinite. What was not measured has no Measurement, never a zero.
struct Measurement {
    const Metric& metric;
    double value = 0;
};

/// A row's values, in the report's order. Loaded rows that hold the same metrics share one list of them.
class Measurements {
public:
    /// The repetitions behind some of the values, by the value's index.
    using Samples = QMap<qsizetype, std::vector<double>>;

    class Iterator {
    public:
        Iterator(const Measurements& owner, qsizetype index) : m_owner(&owner), m_index(index) {}
        Measurement operator*() const { return m_owner->at(m_index); }
        void operator++() { ++m_index; }
        bool operator==(const Iterator&) const = default;

    private:
        const Measurements* m_owner;
        qsizetype m_index;
    };

    Measurements() = default;
    /// A value for each metric.
    Measurements(MetricList metrics, std::vector<double> values, Samples samples = {})
        : m_metrics(std::move(metrics)), m_values(std::move(values)), m_samples(std::move(samples)) {}

    /// `metric` must be interned.
    void add(const Metric& metric, double value, std::vector<double> samples = {});

    /// -1 if it was not measured.
    qsizetype indexOf(const QString& name) const;
    Measurement at(qsizetype index) const { return {*m_metrics[index], m_values[index]}; }
    const MetricList& metrics() const { return m_metrics; }
    std::span<const double> values() const { return m_values; }
    const Samples& samples() const { return m_samples; }
    Iterator begin() const { return {*this, 0}; }
    Iterator end() const { return {*this, m_metrics.size()}; }

private:
    MetricList m_metrics;
    std::vector<double> m_values;
    Samples m_samples;
};

/// What a value in the first unit is multiplied by to be in the second, if both measure time or both memory.
std::optional<double> unitFactor(const QString& from, const QString& to);

} // namespace nightjar

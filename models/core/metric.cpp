#include "models/core/metric.h"

#include <QHashFunctions>

#include <mutex>
#include <unordered_set>

namespace nightjar {

QString directionText(Direction direction) {
    switch (direction) {
    case Direction::Lower: return "lower is better";
    case Direction::Higher: return "higher is better";
    case Direction::Unchanged: return "should not change";
    case Direction::Zero: return "should be zero";
    case Direction::None: break;
    }
    return {};
}

const Metric& intern(const Metric& metric) {
    using ByName = decltype([](const Metric& one) { return qHash(one.name); });
    static std::mutex mutex;
    static std::unordered_set<Metric, ByName> all;
    const std::scoped_lock lock(mutex);
    return *all.insert(metric).first;
}

void Measurements::add(const Metric& metric, double value, std::vector<double> samples) {
    if (!samples.empty())
        m_samples[m_metrics.size()] = std::move(samples);
    m_metrics << &metric;
    m_values.push_back(value);
}

qsizetype Measurements::indexOf(const QString& name) const {
    for (qsizetype index = 0; index < m_metrics.size(); ++index) {
        if (m_metrics[index]->name == name)
            return index;
    }
    return -1;
}

std::optional<double> unitFactor(const QString& from, const QString& to) {
    static const QMap<QString, double> seconds{{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
                                               {"s", 1},     {"min", 60},  {"h", 3600}};
    static const QMap<QString, double> bytes{{"B", 1},    {"kB", 1e3},     {"KB", 1e3},     {"MB", 1e6},
                                             {"GB", 1e9}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
    for (const auto* units : {&seconds, &bytes}) {
        if (units->contains(from) && units->contains(to))
            return units->value(from) / units->value(to);
    }
    return std::nullopt;
}

} // namespace nightjar

#include "models/core/metric.h"

#include <QHash>
#include <QRegularExpression>

#include <algorithm>

namespace nightjar {
namespace {

struct NameRule {
    QRegularExpression pattern;
    QString unit;
    Direction direction;
    Role role;
};

/// The first match wins.
const std::vector<NameRule>& nameRules() {
    using enum Direction;
    const auto word = [](const char* words) {
        return QRegularExpression(QString("(^|[_.-])(%1)($|[_.-])").arg(words),
                                  QRegularExpression::CaseInsensitiveOption);
    };
    static const std::vector<NameRule> rules{
        {word("timeout|limit|budget|threshold|seed"), "", None, Role::Context},
        {word("tokens_per_s(ec(ond)?)?"), "tokens/s", Higher, Role::Rate},
        {word("samples_per_s(ec(ond)?)?"), "samples/s", Higher, Role::Rate},
        {word("gflops"), "GFLOP/s", Higher, Role::Rate},
        {word("tflops"), "TFLOP/s", Higher, Role::Rate},
        {word("gbps"), "GB/s", Higher, Role::Rate},
        {word("per_s(ec(ond)?)?|throughput|bandwidth|busbw|speedup|qps|fps"), "", Higher, Role::Rate},
        {word("accuracy"), "", Higher, Role::Quality},
        {word("ms"), "ms", Lower, Role::Timing},
        {word("us"), "µs", Lower, Role::Timing},
        {word("ns"), "ns", Lower, Role::Timing},
        {word("sec|secs|seconds"), "s", Lower, Role::Timing},
        {word("mismatch(es)?|errors|failures|failed|divergence|corruptions?"), "", Zero, Role::Counter},
        {word("checksum|digest|hash"), "", Unchanged, Role::Fingerprint},
        {word("loss"), "", Unchanged, Role::Quality},
        {word("latency|time|duration"), "", Lower, Role::Timing},
    };
    return rules;
}

Metric metricFromWords(const QString& name) {
    const auto rule =
        std::ranges::find_if(nameRules(), [&](const NameRule& one) { return one.pattern.match(name).hasMatch(); });
    Metric metric = rule == nameRules().end() ? Metric{name} : Metric{name, rule->unit, rule->direction, rule->role};
    metric.label = QString(name).replace('_', ' ');
    metric.isGuessed = true;
    return metric;
}

} // namespace

const Metric& guessMetric(const QString& name) {
    thread_local QHash<QString, const Metric*> known;
    const Metric*& metric = known[name];
    if (metric == nullptr)
        metric = &intern(metricFromWords(name));
    return *metric;
}

} // namespace nightjar

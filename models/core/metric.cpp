#include "models/core/metric.h"

#include <QHash>
#include <QRegularExpression>

#include <algorithm>
#include <vector>

namespace nightjar {
namespace {

struct MetricRule {
    QRegularExpression pattern;
    MetricInfo info;
};

/// The first match wins, so the nightly's own names come before the guesses from words.
const std::vector<MetricRule>& metricRules() {
    using enum Direction;
    const auto whole = [](const char* names) {
        return QRegularExpression(QRegularExpression::anchoredPattern(QString::fromLatin1(names)));
    };
    const auto word = [](const char* words) {
        return QRegularExpression(QString("(^|[_.-])(%1)($|[_.-])").arg(words),
                                  QRegularExpression::CaseInsensitiveOption);
    };
    static const std::vector<MetricRule> rules{
        {whole("n|rank|(local_)?world_size|node_count|parameter_count|batch_size|prompt_len|generate_tokens|"
               "num_(layers|experts|prompts|warmups)|eff_.*|.*_h2d_tensor_size|(in|out)put_len|max_concurrency|"
               "max_concurrent_requests|(bench|warmup)_steps"),
         {"", None, true}},
        {whole("sum|expected|layers_verified|decoded_tokens|completed_total|total_(in|out)put_tokens"),
         {"", Unchanged}},
        {whole("ranks_with_divergence|layer_checksum_mismatches|corruption_details_omitted|failed_total"), {"", Zero}},
        {whole("step_time_p\\d+"), {"ms", Lower}},
        {whole("duration"), {"s", Lower}},
        {whole("final_loss"), {"nats", Unchanged}},
        {whole("output_throughput|total_token_throughput"), {"tokens/s", Higher}},
        {whole("request_throughput"), {"requests/s", Higher}},
        {whole("mean_output_tokens_per_request|generated_tokens_p50"), {"tokens", Higher}},

        {word("timeout|limit|budget|threshold|seed"), {"", None}},
        {word("tokens_per_s(ec(ond)?)?"), {"tokens/s", Higher}},
        {word("samples_per_s(ec(ond)?)?"), {"samples/s", Higher}},
        {word("gflops"), {"GFLOP/s", Higher}},
        {word("tflops"), {"TFLOP/s", Higher}},
        {word("gbps"), {"GB/s", Higher}},
        {word("per_s(ec(ond)?)?|throughput|bandwidth|busbw|speedup|qps|fps|accuracy"), {"", Higher}},
        {word("ms"), {"ms", Lower}},
        {word("us"), {"µs", Lower}},
        {word("ns"), {"ns", Lower}},
        {word("sec|secs|seconds"), {"s", Lower}},
        {word("mismatch(es)?|errors|failures|failed|divergence|corruptions?"), {"", Zero}},
        {word("checksum|digest|hash"), {"", Unchanged, false, true}},
        {word("loss"), {"", Unchanged}},
        {word("latency|time|duration"), {"", Lower}},
    };
    return rules;
}

} // namespace

MetricInfo metricInfo(const QString& metric) {
    thread_local QHash<QString, MetricInfo> known;
    if (const auto info = known.constFind(metric); info != known.constEnd())
        return *info;
    const auto rule =
        std::ranges::find_if(metricRules(), [&](const MetricRule& r) { return r.pattern.match(metric).hasMatch(); });
    return *known.insert(metric, rule == metricRules().end() ? MetricInfo() : rule->info);
}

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

} // namespace nightjar

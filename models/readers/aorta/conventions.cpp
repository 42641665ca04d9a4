#include "models/readers/aorta/conventions.h"

#include <QRegularExpression>

#include <algorithm>

namespace nightjar {
namespace {

struct Declaration {
    QRegularExpression names;
    QString unit;
    Direction direction;
    Role role;
    QString label{}; ///< by default the name, in words
};

const std::vector<Declaration>& declarations() {
    using enum Direction;
    const auto whole = [](const char* names) {
        return QRegularExpression(QRegularExpression::anchoredPattern(QString::fromLatin1(names)));
    };
    static const std::vector<Declaration> all{
        {whole("mean_step_time_ms"), "ms", Lower, Role::Timing, "mean step time"},
        {whole("avg_step_time_ms"), "ms", Lower, Role::Timing, "average step time"},
        {whole("step_time_p\\d+"), "ms", Lower, Role::Timing},
        {whole("mean_wall_clock_sec"), "s", Lower, Role::Timing, "wall clock"},
        {whole("duration_sec"), "s", Lower, Role::Timing, "the entry's duration"},
        {whole("duration"), "s", Lower, Role::Timing},
        {whole("prefill_latency_ms"), "ms", Lower, Role::Timing, "prefill latency"},
        {whole("decode_latency_ms"), "ms", Lower, Role::Timing, "decode latency"},
        {whole("tokens_per_sec"), "tokens/s", Higher, Role::Rate, "throughput"},
        {whole("output_throughput|total_token_throughput"), "tokens/s", Higher, Role::Rate},
        {whole("request_throughput"), "requests/s", Higher, Role::Rate},
        {whole("mean_output_tokens_per_request|generated_tokens_p50"), "tokens", Higher, Role::Size},
        {whole("final_loss"), "nats", Unchanged, Role::Quality},
        {whole("logits_checksum"), "", Unchanged, Role::Fingerprint},
        {whole("sum|expected|layers_verified|decoded_tokens|completed_total|total_(in|out)put_tokens"), "", Unchanged,
         Role::Counter},
        {whole("ranks_with_divergence|layer_checksum_mismatches|corruption_details_omitted|failed_total"), "", Zero,
         Role::Counter},
        {whole("n|(local_)?world_size|node_count|parameter_count|batch_size|prompt_len|generate_tokens|"
               "num_(layers|experts|prompts|warmups)|eff_(batch_size|ffn_size|num_heads|seq_len)|.*_h2d_tensor_size|("
               "in|out)put_len|max_concurrency|"
               "(bench|warmup)_steps"),
         "", None, Role::Setup},
        // These two are observed, and so can differ between like runs.
        {whole("rank|max_concurrent_requests"), "", None, Role::Context},
    };
    return all;
}

const Metric& declared(const QString& name) {
    const auto found =
        std::ranges::find_if(declarations(), [&](const Declaration& one) { return one.names.match(name).hasMatch(); });
    if (found == declarations().end())
        return guessMetric(name);
    return intern({.name = name,
                   .unit = found->unit,
                   .direction = found->direction,
                   .role = found->role,
                   .label = found->label.isEmpty() ? QString(name).replace('_', ' ') : found->label,
                   .isOfEntry = name == entryDurationMetric});
}

} // namespace

const Metric& aortaMetric(const QString& name) {
    thread_local QHash<QString, const Metric*> known;
    const Metric*& metric = known[name];
    if (metric == nullptr)
        metric = &declared(name);
    return *metric;
}

bool meanIncludesStartUp(double mean, std::optional<double> p50, const QString& stepTimeSource) {
    constexpr double farAbove = 3;
    return (p50 && *p50 > 0 && mean > farAbove * *p50) || stepTimeSource == QLatin1String("elapsed_per_iter") ||
           stepTimeSource == QLatin1String("wall_clock_total");
}

QString eightGpuTwinOf(const Result& row) {
    return cellKey(row.entry + "_8gpu", row.nameInEntry());
}

QString entryOf(const QString& cell) {
    return cell.left(cell.indexOf("::"));
}

} // namespace nightjar

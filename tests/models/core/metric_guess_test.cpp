#include "models/core/metric.h"
#include "tests/support/testing.h"

#include <random>

namespace nightjar::test {
namespace {

void expectDirection(Direction direction, const QString& names) {
    for (const QString& name : names.split(", "))
        EXPECT_EQ(nameOf(guessMetric(name).direction), nameOf(direction)) << qPrintable(name);
}

} // namespace

TEST(MetricGuess, RatesAndScoresShouldRise) {
    expectDirection(Direction::Higher,
                    "ops_per_ms, tok/s, tokensPerSec, TOKENS-PER-SECOND, it_s, GB/s, read_MiB_s, busbw, TFLOPs, "
                    "tokens_per_sec_per_gpu, tokens/s/gpu, memory_bandwidth, eval/top1_acc, cache_hit_rate, MFU, "
                    "throughput_at_p99_latency, goodput@100ms, latency_test_tokens_per_sec, tokens_per_watt, "
                    "Output token throughput (tok/s), steps_per_second, train/samples/sec");
}

TEST(MetricGuess, TimesCostsAndErrorsShouldFall) {
    expectDirection(Direction::Lower,
                    "latencyMs, ns/op, s/it, sec_per_iter, ms_per_step, elapsed_s, step_s, Mean TTFT (ms), p99_ms, "
                    "time_per_sec_audio, throughput_test_latency_ms, time_to_accuracy, loss_time_us, errors_per_sec, "
                    "failed_requests_per_sec, error_rate, max_abs_err, perplexity, accuracy_drop, throughput_loss, "
                    "peakMemoryMiB, cache_miss_rate, throughput_std, cost_per_hour, train/step_time, kernel_µs, "
                    "val/sec_per_iter, forward/ms, "
                    "latency_p50_ms, timeout_handler_ms, ms_per_token_per_sec_of_audio");
}

TEST(MetricGuess, WhatIsDoubtfulHasNoDirection) {
    expectDirection(Direction::None,
                    "median, ops, value, score, throughput_ms, latency_throughput, time_saved_ms, "
                    "free_memory_gb, latency_reduction, loss_scale, tokens_per_request, latency_score, "
                    "memory_utilization, time_between_errors_delta_ms, bytes");
}

TEST(MetricGuess, LossesFaultsAndSetups) {
    expectDirection(Direction::Unchanged, "train/loss, finalLoss, loss_per_token, output.sha256");
    expectDirection(Direction::Zero, "#wrong, numErrors, nan_count, rate_limit_errors, failed_requests, timeouts");
    for (const char* name : {"seq_len", "SeqLen", "global-batch-size", "num_gpus", "tensor_parallel_size"})
        EXPECT_EQ(guessMetric(name).role, Role::Setup) << name;
    for (const char* name : {"batch_time", "mean_output_len", "queue_length", "binary_size", "seed_time_ms"})
        EXPECT_FALSE(guessMetric(name).describesRun()) << name;
}

TEST(MetricGuess, UnitsComeFromTheName) {
    for (const auto& [name, unit] : QMap<QString, QString>{{"latencyMs", "ms"},
                                                           {"ns/op", "ns"},
                                                           {"wait (microseconds)", "µs"},
                                                           {"tok/s", "tokens/s"},
                                                           {"ops_per_ms", "ops/ms"},
                                                           {"gb_s", "GB/s"},
                                                           {"peakMemoryMiB", "MiB"},
                                                           {"peak_memory_mb", "MB"},
                                                           {"tflops", "TFLOP/s"},
                                                           {"ttft", ""}}
                                        .toStdMap())
        EXPECT_EQ(guessMetric(name).unit, unit) << qPrintable(name);
}

TEST(MetricGuess, CaseAndSeparatorsChangeNothing) {
    const QStringList words{"tokens", "per", "sec",  "ms",   "latency", "loss", "peak",
                            "memory", "mb",  "mean", "drop", "errors",  "seq",  "len"};
    std::mt19937 random(7);
    for (int i = 0; i < 500; ++i) {
        QStringList chosen;
        QString camel;
        for (auto left = 1 + random() % 4; left > 0; --left) {
            chosen << words.at(static_cast<qsizetype>(random() % words.size()));
            camel += chosen.last().left(1).toUpper() + chosen.last().mid(1);
        }
        const Metric& plain = guessMetric(chosen.join('_'));
        for (const QString& other : {camel, chosen.join('-').toUpper(), chosen.join('.'), chosen.join(' ')}) {
            const Metric& metric = guessMetric(other);
            EXPECT_EQ(std::tie(metric.direction, metric.role, metric.unit),
                      std::tie(plain.direction, plain.role, plain.unit))
                << qPrintable(other);
        }
    }
}

TEST(MetricGuess, ALongerTimeToFailureIsBetter) {
    for (const char* name : {"mtbf_hours", "MTTF (s)", "mean_time_between_failures_min"})
        EXPECT_EQ(guessMetric(name).direction, Direction::Higher) << name;
}

} // namespace nightjar::test

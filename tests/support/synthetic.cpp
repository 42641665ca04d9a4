#include "tests/support/synthetic.h"

#include "models/readers/aorta/conventions.h"
#include "models/readers/aorta/nightly_reader.h"

#include <QCryptographicHash>

#include <algorithm>
#include <random>

namespace nightjar::test {

Json row(const QString& cell, const char* verdict, double stepTimeMs, const Json& summary) {
    const bool trialFailed = QString(verdict) == "fail";
    return {{"entry", entryOf(cell)},
            {"recipe", "recipes/" + entryOf(cell) + ".yaml"},
            {"cell", cell.section("::", 1)},
            {"verdict", verdict},
            {"reasons", trialFailed ? Json::array({"expected pass but cell did not pass"}) : Json::array()},
            {"metrics",
             {{"mean_step_time_ms", stepTimeMs},
              {"mean_wall_clock_sec", 10.0},
              {"step_time_source", stepTimeMs == 0 ? "missing" : "per_step"},
              {"summary", summary}}},
            {"deltas", Json::object()},
            {"passed_count", trialFailed ? 0 : 1},
            {"failed_count", trialFailed ? 1 : 0},
            {"error_count", 0},
            {"trials", 1},
            {"duration_sec", 20.0},
            {"error", nullptr}};
}

Json wholeEntryRow(const QString& entry, const char* verdict, const QString& reason, const QString& error) {
    return {{"entry", entry},
            {"recipe", "recipes/" + entry + ".yaml"},
            {"cell", nullptr},
            {"verdict", verdict},
            {"reasons", Json::array({reason})},
            {"metrics", Json::object()},
            {"deltas", Json::object()},
            {"duration_sec", 0.0},
            {"error", error}};
}

Json checksumFailureRow() {
    Json failing = row(inferenceCell, "pass", 41, {{"logits_checksum", 12345679.0}, {"tokens_per_sec", 3900.0}});
    failing["verdict"] = "fail";
    failing["reasons"] = {"metric 'logits_checksum' 12345679.0 != expected 12345678.0"};
    failing["deltas"]["metrics"]["logits_checksum"] = {
        {"observed", 12345679.0}, {"policy", "equal"}, {"value", 12345678.0}};
    return failing;
}

QString shaOfDay(int day) {
    return QCryptographicHash::hash(QByteArray::number(day), QCryptographicHash::Sha1).toHex();
}

Json night(int day, const std::vector<Json>& rows, const NightOptions& options) {
    const QString time = options.lane == gateLane ? "T03:00:00.250000+00:00" : "T06:00:00.250000+00:00";
    return {{"schema_version", 1},
            {"generated_at", QDate(2019, 1, 1).addDays(day).toString(Qt::ISODate) + time},
            {"build",
             {{"amd_aorta_version", "0.9.0"},
              {"torch", options.torch},
              {"hip", nullptr},
              {"rocm", options.rocm},
              {"head_sha", options.sha.isEmpty() ? shaOfDay(day) : options.sha},
              {"lane", options.lane}}},
            {"entries", rows}};
}

Json nightWithoutGpus(int day, const QStringList& entries) {
    std::vector<Json> rows;
    for (const QString& entry : entries)
        rows.push_back(wholeEntryRow(entry, "skip", "needs 1 GPU(s), have 0"));
    rows.push_back(wholeEntryRow("_nightly_eval", "fail", "no matrix entry ran", "zero_work"));
    return night(day, rows, {.rocm = "10.0.0", .torch = "2.13.0+rocm10.0.0"});
}

Json deadCanary(int day) {
    Json report = night(day, {}, {.lane = "canary", .rocm = {}, .torch = {}});
    report["error"] = "canary produced no usable results document (exit 1)";
    return report;
}

Build buildOf(const Json& report) {
    return readNightlyReport(report).build;
}

History historyOf(const std::vector<Json>& reports) {
    History history;
    for (const Json& report : reports)
        history.builds.push_back(buildOf(report));
    std::ranges::sort(history.builds, {}, &Build::generatedAt);
    qint64 id = 0;
    for (Build& build : history.builds)
        build.id = ++id;
    history.metrics = arrangeBuilds(history.builds, now());
    return history;
}

std::vector<Json> storyNights() {
    std::vector<Json> nights;
    for (int day = 0; day < 10; ++day) {
        const bool newStack = day >= 6;
        const double stepMs = (newStack ? 50 : 40) + 0.25 * (day * 7 % 3);
        nights.push_back(
            night(day,
                  {row(smokeCell, day == 0 ? "record" : "pass", 200 + day * 5 % 3),
                   row(inferenceCell, "pass", stepMs,
                       {{"logits_checksum", 12345678.0}, {"tokens_per_sec", 160000 / stepMs}})},
                  newStack ? NightOptions{.rocm = "10.0.0", .torch = "2.13.0+rocm10.0.0"} : NightOptions{}));
    }
    nights.push_back(nightWithoutGpus(20, {"gpu_smoke", "inference_offline"}));
    nights.push_back(night(3, {row(smokeCell, "pass", 210), checksumFailureRow()},
                           {.lane = "canary", .rocm = "7.14.0", .torch = "2.13.0+rocm7.14.0"}));
    nights.push_back(deadCanary(30));
    return nights;
}

AnalysisPtr analysisOf(const std::vector<Json>& reports) {
    return analyse(std::make_shared<History>(historyOf(reports)));
}

std::vector<Json> nightsTaking(const std::vector<double>& stepTimesMs) {
    std::mt19937 random(9);
    std::vector<Json> nights;
    for (const double stepTimeMs : stepTimesMs) {
        const double jitter = 0.995 + 0.01 * static_cast<double>(random() % 1000) / 1000;
        nights.push_back(night(static_cast<int>(nights.size()), {row(inferenceCell, "pass", stepTimeMs * jitter)}));
    }
    return nights;
}

std::vector<double> levels(std::initializer_list<std::pair<int, double>> countsAndValues) {
    std::vector<double> values;
    for (const auto& [count, value] : countsAndValues)
        values.insert(values.end(), count, value);
    return values;
}

std::vector<Json> nightsWith(int count, const std::function<Json(int day)>& summary) {
    std::vector<Json> nights;
    nights.reserve(count);
    for (int day = 0; day < count; ++day)
        nights.push_back(night(
            day, {Json{{"entry", "a"}, {"cell", "c"}, {"verdict", "pass"}, {"metrics", {{"summary", summary(day)}}}}}));
    return nights;
}

double around(double level, int day) {
    std::mt19937 random(day);
    return level * std::uniform_real_distribution(0.995, 1.005)(random);
}

} // namespace nightjar::test

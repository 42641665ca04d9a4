#include "models/readers/aorta/nightly_reader.h"

#include "models/core/metric.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_field.h"

#include <QHash>

namespace nightjar {
namespace {

/// The nightly writes 0.0 for a time that it did not take.
void addDuration(Result& result, const QString& metric, const JsonField& field) {
    const auto value = field.number();
    if (value && *value < 0)
        field.failExpecting("a duration, not below zero");
    if (value && *value > 0)
        result.measurements.add(metric, *value);
}

void readMeasurements(const JsonField& row, Result& result) {
    const JsonField metrics = row["metrics"];
    result.stepTimeSource = metrics["step_time_source"].text();
    if (result.stepTimeSource != "missing")
        addDuration(result, stepTimeMetric, metrics["mean_step_time_ms"]);
    addDuration(result, wallClockMetric, metrics["mean_wall_clock_sec"]);
    addDuration(result, entryDurationMetric, row["duration_sec"]);

    // An early draft of the format called the map "throughput".
    const JsonField summary = metrics["summary"].isAbsent() ? metrics["throughput"] : metrics["summary"];
    for (const JsonField& member : summary.members()) {
        const QString metric = member.key();
        const auto value = member.number();
        const bool shadowed =
            (metric == stepTimeMetric || metric == wallClockMetric || metric == entryDurationMetric) &&
            result.value(metric);
        if (value && !shadowed)
            result.measurements.add(metric, *value);
    }
}

std::vector<Bound> readBounds(const JsonField& deltas) {
    std::vector<Bound> bounds;
    if (const JsonField step = deltas["mean_step_time_ms"]; !step.isAbsent())
        bounds.push_back({stepTimeMetric, "max", step["observed"].number(), step["max"].number()});
    const JsonField metrics = deltas["metrics"];
    for (const JsonField& bound : metrics.members()) {
        bounds.push_back(
            {bound.key(), bound["policy"].text().toLower(), bound["observed"].number(), bound["value"].number()});
    }
    return bounds;
}

std::optional<Trials> readTrials(const JsonField& row) {
    const auto count = [&](std::string_view key) { return row[key].count().value_or(0); };
    if (row["trials"].isAbsent())
        return std::nullopt;
    return Trials{count("trials"), count("passed_count"), count("failed_count"), count("error_count")};
}

std::optional<LocalResult> readLocalResult(const JsonField& field) {
    if (field.isAbsent())
        return std::nullopt;
    LocalResult local{field["scale"].text(), field["ranks"].count().value_or(1), {}, {}, field["notes"].texts()};
    if (const QString fault = field["fault"].text(); !fault.isEmpty())
        local.fault = fromName<Fault>(fault).value_or(Fault::Unknown);
    const JsonField checks = field["checks"];
    for (const JsonField& check : checks.items())
        local.checks.push_back({check["name"].text(), check["passed"].boolean() == true, check["detail"].text()});
    return local;
}

std::optional<LocalEnvironment> readLocalEnvironment(const JsonField& field) {
    if (field.isAbsent())
        return std::nullopt;
    return LocalEnvironment{.runnerVersion = field["runner_version"].text(),
                            .backend = field["backend"].text(),
                            .vendor = field["vendor"].text(),
                            .device = field["device"].text(),
                            .seed = field["seed"].text().toLongLong(),
                            .injectedFault = field["inject"].text(),
                            .libraries = field["libraries"].textMap(),
                            .environment = field["environment"].text()};
}

Result readResult(const JsonField& row, bool isLocal) {
    Result result;
    result.entry = row["entry"].required().text().trimmed();
    if (result.entry.isEmpty() || result.entry.contains("::"))
        row["entry"].failExpecting("a name without \"::\"");
    result.cell = cellKey(result.entry, row["cell"].text().trimmed());

    const auto verdict = fromName<Verdict>(row["verdict"].required().text());
    if (!verdict)
        row["verdict"].failExpecting("pass, fail, record or skip");
    result.verdict = *verdict;
    result.recipe = row["recipe"].text();
    if (const JsonField path = row["matrix_path"]; path.isText())
        result.matrixFolder = matrixFolderOf(path.text());
    result.reasons = row["reasons"].texts();
    result.error = row["error"].text();
    result.bounds = readBounds(row["deltas"]);
    result.trials = readTrials(row);
    readMeasurements(row, result);
    if (isLocal)
        result.local = readLocalResult(row["local"]);
    return result;
}

void readRows(const Json& document, const JsonField& entries, NightlyReport& report) {
    QHash<QString, int> positionOfCell;
    int position = -1;
    for (const JsonField& row : entries.required().items()) {
        Result result = readResult(row.required(), report.build.lane == localLane);
        result.position = ++position;
        const int first = positionOfCell.value(result.cell, position);
        if (first == position) {
            positionOfCell.insert(result.cell, position);
            report.build.results.push_back(std::move(result));
        } else if (const Json& rows = document.at("entries"); rows.at(first) == rows.at(position)) {
            report.warnings << QString("entries[%1] repeats entries[%2], and is counted once").arg(position).arg(first);
        } else {
            row.fail(QString("gives another result for the same cell as entries[%1]: ").arg(first) + result.cell);
        }
    }
}

void checkSummary(const JsonField& summary, NightlyReport& report) {
    const VerdictCounts counts = report.build.rowCounts();
    for (const Verdict verdict : allVerdicts) {
        const std::string key = nameOf(verdict).toStdString();
        if (const auto stated = summary[key].count(); stated && *stated != counts[verdict]) {
            report.warnings << QString("summary.%1 says %2, but the rows hold %3; the rows are used")
                                   .arg(nameOf(verdict))
                                   .arg(*stated)
                                   .arg(counts[verdict]);
        }
    }
}

} // namespace

bool isNightlyReport(const Json& document) {
    const auto has = [&](const char* key) { return document.contains(key); };
    return (has("entries") && (has("generated_at") || has("build"))) ||
           (has("generated_at") && has("build") && has("summary"));
}

NightlyReport readNightlyReport(const Json& document) {
    const JsonField root(document);
    NightlyReport report;
    Build& build = report.build;

    const auto time = parseTimestamp(root["generated_at"].required().text());
    if (!time)
        root["generated_at"].failExpecting("a time such as 2026-08-26T16:02:34+00:00");
    build.generatedAt = *time;

    const JsonField header = root["build"];
    const auto value = [&](std::string_view key) { return header[key].text().trimmed(); };
    build.lane = value("lane").isEmpty() ? gateLane : value("lane").toLower();
    build.stack = {value("rocm"), value("torch"), value("hip"), value("base_image")};
    build.headSha = value("head_sha").toLower();
    build.aortaVersion = value("amd_aorta_version");
    build.error = root["error"].text();
    if (build.lane == localLane)
        build.local = readLocalEnvironment(root["local"]);

    if (const auto version = root["schema_version"].number(); version && *version > 1)
        report.warnings << QString("schema_version %1 is newer than 1; only the known keys are used").arg(*version);
    readRows(document, root["entries"], report);
    checkSummary(root["summary"], report);
    return report;
}

} // namespace nightjar

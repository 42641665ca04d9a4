#include "models/readers/aorta/run_folder.h"

#include "models/core/build.h"
#include "models/core/error.h"
#include "models/readers/aorta/conventions.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_field.h"
#include "models/readers/json/json_parser.h"

namespace nightjar {
namespace {

Json parsedOrNull(const QByteArray& text) {
    return text.trimmed().isEmpty() ? Json() : parseJson({text.toStdString(), {}});
}

struct TrialEvidence {
    QStringList details;
    Fault fault = Fault::Unknown;
};

/// Only a trial's own file says why it failed.
TrialEvidence readFailedTrials(const QByteArrayList& trials) {
    constexpr qsizetype mostDetails = 5;
    TrialEvidence evidence;
    for (const QByteArray& text : trials) {
        const Json document = parsedOrNull(text);
        const JsonField root(document);
        const JsonField result = root["result"];
        const JsonField metrics = result["metrics"];
        const JsonField details = result["failure_details"];
        if (result["passed"].boolean() != false)
            continue;
        if (metrics["ranks_with_divergence"].number().value_or(0) > 0)
            evidence.fault = Fault::Divergence;
        else if (metrics["layer_checksum_mismatches"].number().value_or(0) > 0)
            evidence.fault = Fault::Corruption;
        for (const JsonField& detail : details.items()) {
            QStringList parts;
            const QMap<QString, QString> fields = detail.textMap();
            for (const auto& [key, value] : fields.asKeyValueRange())
                parts << key + ": " + value;
            evidence.details << parts.join(", ");
        }
    }
    evidence.details.removeDuplicates();
    evidence.details = evidence.details.mid(0, mostDetails);
    return evidence;
}

void readSweepCell(const JsonField& cell, const SweepFiles& files, Json& row) {
    const auto count = [&](const char* key) { return cell[key].count().value_or(0); };
    const TrialEvidence evidence = readFailedTrials(files.trials);
    const QString error = cell["error"].text();
    const JsonField outcomes = cell["outcome_counts"];
    if (count("trials") == outcomes["did_not_run"].count().value_or(0))
        throw EnvironmentError("AORTA could not start the workload: " +
                               (error.isEmpty() ? evidence.details.join("; ") : error));

    const bool clean =
        error.isEmpty() && count("failed_count") + count("error_count") == 0 && count("passed_count") > 0;
    Json summary = Json::object();
    const JsonField metrics = cell["metrics_summary"];
    for (const JsonField& metric : metrics.members())
        summary[metric.key().toStdString()] = metric["mean"].number();
    row["verdict"] = clean ? "pass" : "fail";
    row["reasons"] = clean                        ? QStringList()
                     : evidence.details.isEmpty() ? QStringList{"the cell did not pass"}
                                                  : evidence.details;
    row["error"] = error;
    row["metrics"] = {{"mean_step_time_ms", cell["mean_step_time_ms"].number()},
                      {"mean_wall_clock_sec", cell["mean_wall_clock_sec"].number()},
                      {"step_time_source", cell["step_time_source"].text()},
                      {"summary", summary}};
    for (const char* key : {"trials", "passed_count", "failed_count", "error_count"})
        row[key] = count(key);
    if (evidence.fault != Fault::Unknown)
        row["local"]["fault"] = nameOf(evidence.fault);
}

} // namespace

Json reportOfSweep(const SweepFiles& files) {
    const Json matrixDocument = parsedOrNull(files.matrix);
    const Json hostDocument = parsedOrNull(files.hostEnvironment);
    const JsonField matrix(matrixDocument);
    const JsonField host(hostDocument);

    Json row{{"entry", entryOf(files.cell)},
             {"recipe", files.recipe},
             {"cell", files.cell.section("::", 1)},
             {"local", {{"scale", "full"}, {"ranks", files.ranks}}}};
    if (matrix.isAbsent()) {
        row.update({{"verdict", "fail"}, {"reasons", QStringList{files.reasonWithoutMatrix}}});
        row["local"]["fault"] = nameOf(files.faultWithoutMatrix);
    } else {
        const JsonField cellsField = matrix["cells"];
        const std::vector<JsonField> cells = cellsField.items();
        if (cells.size() != 1)
            cellsField.failExpecting("the one cell that was asked for");
        readSweepCell(cells.front(), files, row);
    }

    const JsonField rocm = host["rocm"];
    const JsonField hip = host["hip"];
    const JsonField gpus = host["gpu_arch"];
    const JsonField provenance = matrix["runtime_provenance"];
    const QStringList architectures = gpus["gfx_targets"].texts();
    // A ROCm that is merely installed is not what ran.
    const bool onAmd = !architectures.isEmpty();
    return {{"schema_version", 1},
            {"generated_at", isoText(now())},
            {"build",
             {{"lane", localLane},
              {"rocm", onAmd ? rocm["version"].text() : QString()},
              {"torch", host["pytorch_version"].text()},
              {"hip", onAmd ? hip["version"].text() : QString()},
              {"head_sha", files.headSha},
              {"amd_aorta_version", provenance["package_version"].text()}}},
            {"entries", Json::array({row})},
            {"local",
             {{"backend", originalBackend},
              {"vendor", onAmd ? "amd" : "other"},
              {"seed", defaultSeed},
              {"device", "target " + files.targetName + (onAmd ? " (" + architectures.join(", ") + ')' : QString())}}},
            {"matrix", matrixDocument}};
}

} // namespace nightjar

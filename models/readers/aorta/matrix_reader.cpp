#include "models/readers/aorta/matrix_reader.h"

#include "models/readers/json/json.h"
#include "models/readers/json/json_field.h"

namespace nightjar {
namespace {

/// The nightly writes 0.0 for a time that it did not take.
std::optional<double> takenTime(const JsonField& field) {
    const auto time = field.number();
    return time > 0 ? time : std::nullopt;
}

QString hintText(const JsonField& hint) {
    if (!hint.isArray())
        return hint.text();
    const std::vector<JsonField> pair = hint.items();
    if (pair.size() != 2)
        hint.failExpecting("a text and its count");
    const int count = pair[1].count().value_or(1);
    return pair[0].text() + (count > 1 ? QString(" (%1 times)").arg(count) : QString());
}

} // namespace

bool isMatrixFile(const Json& document) {
    return document.contains("cells") && document.contains("workload") && !document.contains("entries");
}

std::vector<MatrixCell> readMatrixFile(const Json& document) {
    const JsonField root(document);
    const JsonField cellsField = root["cells"];
    std::vector<MatrixCell> cells;
    for (const JsonField& field : cellsField.required().items()) {
        const JsonField name = field["name"];
        const JsonField samples = field["step_times_ms"];
        const JsonField hints = field["failure_hints"];
        MatrixCell& cell =
            cells.emplace_back(MatrixCell{name.required().text().trimmed(), takenTime(field["mean_step_time_ms"]),
                                          takenTime(field["mean_wall_clock_sec"])});
        for (const JsonField& sample : samples.items()) {
            if (const auto time = sample.number())
                cell.stepTimesMs.push_back(*time);
        }
        for (const JsonField& hint : hints.items())
            cell.failureHints << hintText(hint);
    }
    return cells;
}

} // namespace nightjar

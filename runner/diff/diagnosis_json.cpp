#include "runner/diff/diagnosis_json.h"

#include "runner/base/json.h"

namespace nightjar::runner {

static void to_json(Json& json, const Counterexample& example) {
    json = {{"side", name_of(example.side)}, {"row", example.row},      {"column", example.column},
            {"observed", example.observed},  {"exact", example.exact},  {"low", example.low},
            {"high", example.high},          {"inputs", example.inputs}};
}

static void to_json(Json& json, const MismatchMap& map) {
    json = {{"rows", map.rows},
            {"columns", map.columns},
            {"cell_rows", map.cell_rows},
            {"cell_columns", map.cell_columns},
            {"counts", map.counts}};
}

static void to_json(Json& json, const UlpBin& bin) {
    json = {{"low", bin.low}, {"high", bin.high}, {"count", bin.count}};
}

void to_json(Json& json, const Diagnosis& diagnosis) {
    json = {{"differing", diagnosis.differing},
            {"total", diagnosis.total},
            {"max_abs", diagnosis.max_abs},
            {"max_ulp", diagnosis.max_ulp},
            {"verdict", name_of(diagnosis.verdict)},
            {"suspect", name_or_null(diagnosis.suspect)},
            {"doubted", name_or_null(diagnosis.doubted)},
            {"reason", diagnosis.reason},
            {"evidence", diagnosis.evidence},
            {"pattern", diagnosis.pattern},
            {"first", diagnosis.first},
            {"second", diagnosis.second},
            {"dtype", name_of(diagnosis.dtype)},
            {"shape", {diagnosis.rows, diagnosis.columns}},
            {"first_error", value_or_null(diagnosis.first_error)},
            {"second_error", value_or_null(diagnosis.second_error)},
            {"counterexample", value_or_null(diagnosis.counterexample)},
            {"map", value_or_null(diagnosis.map)},
            {"ulp_histogram", diagnosis.ulp_histogram}};
}

std::string diagnosis_text(const Diagnosis& diagnosis) {
    return json_text(Json(diagnosis));
}

} // namespace nightjar::runner

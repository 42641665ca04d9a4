#pragma once

#include "models/readers/json/json.h"
#include "models/readers/json/json_splitter.h"
#include "models/readers/results/run_builder.h"

namespace nightjar {

/// One document, the items of an array, or the lines of a file.
struct JsonRecords {
    std::vector<Json> values;
    std::vector<TextPosition> starts;

    /// An InputError from `read` comes to name the record.
    void forEach(const std::function<void(const Json&)>& read) const;
};

template <void (*ReadRecord)(const Json&, Reading&)>
void eachRecord(const JsonRecords& records, Reading& reading) {
    records.forEach([&](const Json& record) { ReadRecord(record, reading); });
}

struct JsonFormat {
    bool (*recognises)(const Json& record);
    void (*read)(const JsonRecords& records, Reading& reading);
    /// Blanks what the tool writes around its JSON, so that lines and columns stay as they are.
    void (*unwrap)(QByteArray& text) = nullptr;
};

/// The text is UTF-8.
struct TextFormat {
    /// False if the text is not of this format.
    bool (*read)(const QByteArray& text, Reading& reading);
};

// action_benchmark.cpp
extern const JsonFormat actionHistoryFormat;
extern const JsonFormat customJsonFormat;
// benchmark_harnesses.cpp
extern const JsonFormat googleBenchmarkFormat;
extern const JsonFormat nvbenchFormat;
extern const JsonFormat pytestBenchmarkFormat;
extern const JsonFormat asvFormat;
extern const JsonFormat hyperfineFormat;
// model_benchmarks.cpp
extern const JsonFormat servingFormat;
extern const JsonFormat llamaBenchFormat;
extern const TextFormat llamaBenchTableFormat;
extern const JsonFormat pytorchFormat;
extern const TextFormat inductorFormat;
// nccl_tests.cpp
extern const JsonFormat ncclJsonFormat;
extern const JsonFormat rcclRecordsFormat;
extern const TextFormat ncclTextFormat;
// junit_xml.cpp
extern const TextFormat junitFormat;
// any_table.cpp
extern const TextFormat anyTableFormat;

} // namespace nightjar

#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/results/report_writer.h"
#include "models/readers/results/result_file.h"
#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace nightjar;
    const QByteArray bytes(reinterpret_cast<const char*>(data), static_cast<qsizetype>(size));
    mayBeResultFile(bytes, "results");
    std::optional<ResultFile> file;
    fuzz::mayRefuse<InputError>([&] { file = readResultFile({bytes, "results.csv"}); });
    for (const ResultRun& run : file ? file->runs : std::vector<ResultRun>()) {
        const Json rows = reportOf(run.build).at("entries");
        const Build stored = readNightlyReport(Json::parse(reportOf(run.build).dump())).build;
        fuzz::require(reportOf(stored).at("entries") == rows, "what was read is stored whole");
    }
    return 0;
}

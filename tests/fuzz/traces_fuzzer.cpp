#include "models/readers/traces/trace_reader.h"
#include "tests/fuzz/fuzzing.h"

#include <QBuffer>

#include <cmath>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace nightjar;
    QByteArray bytes(reinterpret_cast<const char*>(data), static_cast<qsizetype>(size));
    beginsLikeTrace(bytes);
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    std::optional<Trace> trace;
    fuzz::mayRefuse<InputError>([&] { trace = readTrace(buffer, "trace"); });
    if (!trace)
        return 0;
    double stepMs = 0;
    double sharedOutMs = 0;
    for (const double ms : trace->stepMs)
        stepMs += ms;
    for (const TraceRow& row : trace->rows) {
        for (const StepShare& share : row.shares)
            sharedOutMs += share.exposedMs;
    }
    fuzz::require(std::abs(sharedOutMs - stepMs) <= 1e-6 * stepMs, "each moment of a step is counted once");
    fuzz::require(unpackTrace(packTrace(*trace)).rows.size() == trace->rows.size(), "what was read is stored whole");
    return 0;
}

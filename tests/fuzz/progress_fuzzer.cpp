#include "models/readers/progress_line.h"
#include "runner/protocol/wire.h"
#include "tests/fuzz/fuzzing.h"

// Neither reader may throw: whatever a library prints reaches them.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace nightjar;
    const std::string_view line = fuzz::textOf(data, size);
    RunProgress progress;
    applyProgressLine(QByteArrayView(line), progress);
    fuzz::require(progress.done >= 0 && progress.done <= progress.total, "progress lies within its total");
    if (const auto message = runner::decode_message(line))
        runner::encode_message(*message);
    return 0;
}

#include "models/core/error.h"
#include "models/readers/aorta/baselines_file.h"
#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace nightjar;
    const std::string yaml(fuzz::textOf(data, size));
    beginsLikeBaselines(QString::fromStdString(yaml));
    fuzz::mayRefuse<InputError>([&] { readBaselines(yaml); });
    return 0;
}

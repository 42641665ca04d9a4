#pragma once

#include "runner/diff/diagnosis.h"
#include "runner/tensors/tensor.h"

namespace nightjar::runner {

/// Each source is what `load_tensor` takes.
struct FileDiff {
    std::string first;
    std::string second;
    /// Both or neither.
    std::optional<std::string> lhs;
    std::optional<std::string> rhs;
    /// FP32 unless given.
    std::optional<Accumulator> accumulator;
    /// Its name is for `first` and `second` only.
    TensorChoice choice;
};

/// The oracle judges every row, however long that takes. Throws TensorError if the files do not belong together.
Diagnosis diagnose_files(const FileDiff& files);

} // namespace nightjar::runner

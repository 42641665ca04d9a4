#pragma once

#include "runner/diff/arithmetic.h"

#include <optional>
#include <string>

namespace nightjar::runner {

/// If the errors along one row of `output` are those of a range of k that was left out or added twice, says which:
/// "k = 64-79 were left out". It tries the aligned ranges whose length is a power of two.
std::optional<std::string> explain_residual(const MatrixView& output, std::size_t row, const DeclaredProduct& product);

} // namespace nightjar::runner

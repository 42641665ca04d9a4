#pragma once

#include "runner/diff/mismatches.h"

namespace nightjar::runner {

/// A sentence on where the differences lie. It names rows, columns or strides only if chance is no explanation.
std::string describe_pattern(const Mismatches& found, const OutputPair& outputs);

} // namespace nightjar::runner

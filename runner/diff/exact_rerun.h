#pragma once

#include "runner/diff/sides.h"

namespace nightjar::runner {

struct ExactRerunResult {
    /// The first wrong output of each side that had one.
    PerSide<std::optional<Counterexample>> failures{};
    std::vector<std::string> evidence;
};

/// Runs both sides on integer inputs that together touch every k. Throws std::invalid_argument if the caller's own
/// weights or scale cannot give exact sums.
ExactRerunResult rerun_on_exact_inputs(const OutputPair& outputs, const DeclaredProduct& product,
                                       const ExactRerun& rerun);

} // namespace nightjar::runner

#pragma once

#include <cstddef>

namespace nightjar::runner {

/// What a cell at full scale asks of one rank, for its warm-up and one trial.
struct Demand {
    std::size_t memory_bytes = 0;
    double operations = 0;      ///< Floating-point ones.
    double exchanged_bytes = 0; ///< The whole buffers of all collectives.
};

} // namespace nightjar::runner

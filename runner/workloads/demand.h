#pragma once

#include <cstddef>

namespace nightjar::runner {

/// What a cell at full scale asks of one rank, for its warm-up and one trial.
struct Demand {
    std::size_t memory_bytes = 0;
    double operations = 0;      ///< Floating-point ones.
    double exchanged_bytes = 0; ///< The whole buffers of all collectives.
};

inline constexpr std::size_t library_work_space_bytes = std::size_t{128} << 20U;

} // namespace nightjar::runner

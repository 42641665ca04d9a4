#include "runner/diff/arithmetic.h"

#include <algorithm>
#include <bit>

namespace nightjar::runner {

Arithmetic Arithmetic::tree(Accumulator accumulator, std::size_t k, std::size_t leaf_width) {
    const std::size_t width = std::max<std::size_t>(leaf_width, 1);
    const std::size_t leaves = (k + width - 1) / width;
    return {accumulator, width, 1 + std::countr_zero(std::bit_ceil(leaves))};
}

Arithmetic Arithmetic::bf16_slices(Accumulator accumulator, int count) {
    return {accumulator, 0, count};
}

} // namespace nightjar::runner

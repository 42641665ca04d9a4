#pragma once

#include "runner/base/bf16.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace nightjar::runner {

void save_npy(const std::string& path, std::span<const std::int32_t> values, const std::vector<std::size_t>& shape);

/// Saved as FP32, which loses nothing: NumPy has no BF16.
void save_npy(const std::string& path, std::span<const Bf16> values, const std::vector<std::size_t>& shape);

} // namespace nightjar::runner

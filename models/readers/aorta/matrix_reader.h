#pragma once

#include "models/core/build.h"

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

bool isMatrixFile(const nlohmann::ordered_json& document);

/// Throws InputError, naming the key.
std::vector<MatrixCell> readMatrixFile(const nlohmann::ordered_json& document);

} // namespace nightjar

#pragma once

#include "runner/diff/diagnosis.h"

#include <nlohmann/json_fwd.hpp>

namespace nightjar::runner {

/// Found by `Json(diagnosis)`. Numbers that are not finite are written as null.
void to_json(nlohmann::ordered_json& json, const Diagnosis& diagnosis);

/// For `Case::diagnosis_json`.
std::string diagnosis_text(const Diagnosis& diagnosis);

} // namespace nightjar::runner

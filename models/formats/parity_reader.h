#pragma once

#include "models/domain/parity_report.h"

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

bool isParityReport(const nlohmann::ordered_json& document);

/// Throws InputError, naming the field.
ParityReport readParityReport(const nlohmann::ordered_json& document);

} // namespace nightjar

#pragma once

#include "models/core/annotations.h"
#include "models/report/tables/text_table.h"

#include <nlohmann/json_fwd.hpp>

// Every value of one build, and each cell that has only a verdict.
namespace nightjar {

nlohmann::ordered_json resultsJson(const Annotations& annotations, const Build& build);
TextTable resultsTable(const Annotations& annotations, const Build& build);

} // namespace nightjar

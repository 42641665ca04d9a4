#pragma once

#include "models/analysis/comparison.h"
#include "models/report/subject.h"

namespace nightjar {

doc::Document summariseComparison(const SummaryContext& context, const Comparison& comparison);

} // namespace nightjar

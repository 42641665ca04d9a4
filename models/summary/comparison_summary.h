#pragma once

#include "models/findings/comparison.h"
#include "models/summary/summary_context.h"

namespace nightjar {

doc::Document summariseComparison(const SummaryContext& context, const Comparison& comparison);

} // namespace nightjar

#pragma once

#include "models/domain/enum_names.h"

namespace nightjar {

/// Most urgent first.
enum class FindingKind { Failure, Outage, Regression, NumericDrift, Creep, Flaky, Missing, Improvement };
template <>
struct EnumNames<FindingKind> {
    static constexpr std::array names{"failure", "outage", "regression", "numeric_drift",
                                      "creep",   "flaky",  "missing",    "improvement"};
};

inline QString kindText(FindingKind kind) {
    return nameOf(kind).replace('_', ' ');
}

} // namespace nightjar

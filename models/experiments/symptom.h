#pragma once

#include "models/core/build.h"
#include "models/core/metric.h"

namespace nightjar {

/// What a reproduction is looking for.
struct Symptom {
    enum class Kind { None, FailedTrial, ChangedBits, Slowdown, Outage };

    Kind kind = Kind::None;
    Fault fault = Fault::Unknown; ///< of a failed trial
    QString metric{};             ///< whose bits changed, or which got worse
    std::optional<Bound> bound{}; ///< that the nightly broke; it holds only on the nightly's own hardware and stack
    Direction better = Direction::Lower; ///< for a slowdown
};

Symptom symptomOf(const Build& build, const QString& cell);

/// To be said before the run, so that nobody expects more of it.
QString whatARunCanShow(const Symptom& symptom);

/// "a crash", "NaN or infinity"
QString faultText(Fault fault);

} // namespace nightjar

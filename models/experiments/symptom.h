#pragma once

#include "models/analysis/findings/finding.h"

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

/// What was seen in a cell, and where: the thing that an experiment tries to reproduce.
struct Observation {
    QString cell;
    Symptom symptom{};
    std::optional<Build> build{}; ///< none when the cell is simply run
    std::optional<Build> lastGood{};
};

/// `build` may be null.
Observation observationOf(const Build* build, const QString& cell);

/// Of the finding's most telling cell that the runner has, else of its most telling one. Nothing for an outage or for
/// what went missing.
std::optional<Observation> observationOf(const Finding& finding, const QStringList& nativeCells);

/// To be said before the run, so that nobody expects more of it.
QString whatARunCanShow(const Symptom& symptom);

/// "a crash", "NaN or infinity"
QString faultText(Fault fault);

} // namespace nightjar

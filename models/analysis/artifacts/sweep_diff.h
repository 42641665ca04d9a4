#pragma once

#include "models/core/artifact.h"

namespace nightjar {

struct SweepDifference {
    enum class Change { Same, Changed, Worse, Better };

    QString what;
    QString before;
    QString after;
    Change change = Change::Same;
    QString remark{};
};

template <>
struct EnumNames<SweepDifference::Change> {
    static constexpr std::array names{"same", "changed", "worse", "better"};
};

/// The verdict, provenance, settings and each point of two sweeps, side by side. Digests are compared only where both
/// have rank files of one program, device and size.
std::vector<SweepDifference> diffSweeps(const Artifact& before, const Artifact& after);

/// "invariant", "varies (3 digests)"; for null, "not tested".
QString pointStateText(const ParityPoint* point);

} // namespace nightjar

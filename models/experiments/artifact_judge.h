#pragma once

#include "models/core/artifact.h"
#include "models/core/history.h"

namespace nightjar {

/// Fills in what `local` says about `target`, which may be null. A clean run counts against a failure only if it is of
/// the same program on the same set-up.
void judgeRerun(const Artifact* target, const Artifact& local, Reproduction& run);

} // namespace nightjar

#pragma once

#include "models/analysis/artifacts/assessment.h"

namespace nightjar {

/// Works the verdict out from the counts and digests. A report's own `passed` ignores the control, so it is not
/// trusted.
Assessment assessSweep(const ParitySweep& sweep);

/// In model order, without the control.
QStringList varyingPoints(const ParitySweep& sweep);

/// What one of a sweep's flags says, in a sentence.
QString meaningOfFlag(const QString& name);

} // namespace nightjar

#pragma once

#include "models/report/subject.h"

namespace nightjar {

/// JUnit XML for CI dashboards. What was not graded is skipped, never passed.
QByteArray subjectJUnit(const Analysis& analysis, const Subject& subject);

} // namespace nightjar

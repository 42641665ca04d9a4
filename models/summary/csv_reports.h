#pragma once

#include "models/summary/subject.h"

namespace nightjar {

/// A row for each metric of each cell, with numbers in full.
QByteArray subjectCsv(const Subject& subject);

} // namespace nightjar

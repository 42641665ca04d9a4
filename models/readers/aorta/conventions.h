#pragma once

#include "models/core/build.h"

// What AORTA's reports mean without saying it.
namespace nightjar {

inline const QString aortaRepository = QStringLiteral("https://github.com/ROCm/aorta");
/// The key of AORTA's own version among a build's identifiers.
inline const QString aortaVersionKey = QStringLiteral("amd_aorta_version");
inline const QString entryDurationMetric = QStringLiteral("duration_sec");

/// As AORTA's workloads define it, else guessed. It is interned.
const Metric& aortaMetric(const QString& name);

/// Whether a mean step time is mostly start-up: it was not timed step by step, or lies far above the p50.
bool meanIncludesStartUp(double mean, std::optional<double> p50, const QString& stepTimeSource);

/// The cell that does the same work for each GPU, on 8 of them instead of 2.
QString eightGpuTwinOf(const Result& row);

/// The entry of one of AORTA's own cells, in whose names "::" only separates.
QString entryOf(const QString& cell);

} // namespace nightjar

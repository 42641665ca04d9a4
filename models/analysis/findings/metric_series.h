#pragma once

#include "models/analysis/detection/change_detection.h"
#include "models/core/history.h"

namespace nightjar {

/// The values of one metric of one cell under one set-up. A new batch size, world size or step time source starts
/// another series, so that it is never taken for a change.
struct MetricSeries {
    QString cell;
    QString metric;
    Direction direction = Direction::None;
    BuildList builds{};
    std::vector<double> values{};
    detection::Fit fit{};        ///< without segments for a series that is not noisy
    double squaredResiduals = 0; ///< about the fitted levels, in natural logarithms
};

/// Fits levels to the noisy series of these builds, through the cache in that folder unless its name is empty.
void fitSeries(const BuildList& ran, std::vector<MetricSeries>& series, const QString& cacheFolder = {});

/// Whether the row's numbers are measurements of a finished trial.
bool isMeasurement(const Result& result);

/// Whether a change in this value makes the cell's other metrics incomparable.
bool definesSetup(const QString& metric, const MetricInfo& info);

/// The fitted level at one of the segment's observations.
double levelAt(const detection::Segment& segment, int index);

/// Every series with a direction, without failed trials and what the user excluded. `ran` is a lane's builds in which
/// something ran.
std::vector<MetricSeries> collectSeries(const BuildList& ran, const Annotations& annotations);

} // namespace nightjar

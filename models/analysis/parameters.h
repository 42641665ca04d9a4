#pragma once

#include "models/analysis/comparison.h"

// Cells that differ in one number of their names, such as "all_reduce/size=1024", are points on one curve.
namespace nightjar {

struct CurvePoint {
    double parameter = 0;
    const MetricComparison* row = nullptr;
};

struct Curve {
    QString name;                   ///< of its cells, without the parameter
    std::vector<CurvePoint> points; ///< in the order of the parameter
};

struct CurveFamily {
    QString metric;
    QString parameter; ///< "argument 1" for a number without a name, as in "BM_copy/4096"
    std::vector<Curve> curves;
};

/// Every metric over every parameter that takes at least three values. Rates come first. It points into the rows.
std::vector<CurveFamily> curvesOf(const std::vector<MetricComparison>& rows);

} // namespace nightjar

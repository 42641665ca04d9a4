#include "views/charts/value_rows.h"

#include "models/domain/wording.h"

#include <map>

namespace nightjar {

void showValuesAsRows(Plot& plot) {
    // In the order in which they appear, so that each new value is a step up.
    std::map<double, double> rows;
    const auto rowOf = [&](double value) {
        const auto [row, isNew] = rows.try_emplace(value, static_cast<double>(rows.size()));
        if (isNew)
            plot.yLabels << exactText(value);
        return row->second;
    };
    for (PlotSeries& series : plot.series) {
        series.levels.clear();
        for (PlotPoint& point : series.points) {
            if (point.y)
                point.y = rowOf(*point.y);
        }
    }
    for (PlotRule& rule : plot.rules)
        rule.y = rowOf(rule.y);
    plot.logScale = false;
}

} // namespace nightjar

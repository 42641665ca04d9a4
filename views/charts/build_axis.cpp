#include "views/charts/build_axis.h"

#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/domain/version.h"
#include "views/charts/axis_ticks.h"

#include <algorithm>

namespace nightjar {
namespace {

PlotAxis axisOfSlots(qsizetype count, std::function<QString(int)> label) {
    return {{-0.5, static_cast<double>(count) - 0.5}, static_cast<int>(count), std::move(label)};
}

QStringList bandLabels(const Stack& stack) {
    if (stack.rocm.isEmpty())
        return {stack.label(), releaseOf(stack.torch)};
    return {stack.label(), "ROCm " + stack.rocm, stack.rocm, stack.rocm.section('.', 0, 1)};
}

} // namespace

BuildAxis::BuildAxis(const BuildList& builds, Spacing spacing) : gaps(followsGap(builds)) {
    const double days = daysSinceEpoch(builds.back()->generatedAt) - daysSinceEpoch(builds.front()->generatedAt);
    QList<Timestamp> times;
    for (const Build* build : builds) {
        positions.push_back(spacing == Spacing::Calendar ? daysSinceEpoch(build->generatedAt)
                                                         : static_cast<double>(times.size()));
        times << build->generatedAt;
    }
    const auto label = [times, days](int slot) {
        return days < 1 && times.size() > 1 ? minuteText(times.at(slot)).section(' ', 1, 1)
                                            : axisDateText(times.at(slot), days);
    };
    const double margin = std::max(0.5, days * 0.015);
    axis = spacing == Spacing::Even ? axisOfSlots(times.size(), label)
                                    : PlotAxis{{positions.front() - margin, positions.back() + margin}};

    // A band ends half a day from its last build: which stack ran on the days that follow is not known.
    for (const StackSpan& span : stackSpans(builds)) {
        Range x{positions[span.first] - 0.5, positions[span.last] + 0.5};
        if (span.first > 0 && !gaps[span.first])
            x.low = (positions[span.first - 1] + positions[span.first]) / 2;
        if (span.last + 1 < std::ssize(builds) && !gaps[span.last + 1])
            x.high = (positions[span.last] + positions[span.last + 1]) / 2;
        bands.push_back({x, bandLabels(span.stack)});
    }
}

PlotAxis slotAxis(const QStringList& labels) {
    return axisOfSlots(std::max<qsizetype>(1, labels.size()), [labels](int slot) { return labels.value(slot); });
}

QString buildToolTip(const Build& build) {
    QStringList lines{build.lane + ' ' + minuteText(build.generatedAt), build.stack.label(),
                      build.headSha.isEmpty() ? QString() : "commit " + build.shortSha()};
    lines.removeAll(QString());
    return lines.join('\n');
}

} // namespace nightjar

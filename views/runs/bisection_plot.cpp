#include "views/runs/bisection_plot.h"

#include "models/core/wording.h"
#include "views/charts/axes.h"

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

/// Every other band is unshaded, so an empty one goes between.
void addShadedBand(Plot& plot, int first, int last, const QStringList& labels) {
    if (!plot.bands.empty())
        plot.bands.push_back({{-1, -1}, {}});
    plot.bands.push_back({{first - 0.5, last + 0.5}, labels});
}

void addWhatRemains(Plot& plot, const search::State& state, int count) {
    for (const search::Culprit& culprit : state.culprits) {
        const int width = culprit.firstBad - culprit.lastGood;
        addShadedBand(plot, culprit.lastGood + 1, culprit.firstBad,
                      {width > 1 ? QString("one of these %1").arg(width) : "culprit"});
    }
    if (state.status == search::Status::Searching && !state.endsDiffer)
        addShadedBand(plot, 1, count - 1, {"do the ends differ?"});
    const std::vector<int>& suspects = state.status == search::Status::Searching ? state.likeliest : state.suspects;
    for (auto first = suspects.begin(); first != suspects.end();) {
        const auto gap = std::adjacent_find(first, suspects.end(), [](int one, int next) { return next > one + 1; });
        const auto end = gap == suspects.end() ? gap : gap + 1;
        addShadedBand(plot, *first, *(end - 1),
                      {QString("most likely these %1").arg(end - first), QString("these %1").arg(end - first),
                       QString::number(end - first)});
        first = end;
    }
}

/// A failure or a hash has a row for each value, since their distances mean nothing.
double heightOf(Plot& plot, const Probe& probe, double value) {
    if (probe.signal != search::Signal::Hash)
        return value;
    if (!plot.yLabels.contains(probe.valueText(value)))
        plot.yLabels << probe.valueText(value);
    return static_cast<double>(plot.yLabels.indexOf(probe.valueText(value)));
}

PlotSeries runsSeries(Plot& plot, const Probe& probe, const search::Problem& problem, const search::State& state) {
    const double widthOfSlot = std::min(0.6, 0.06 * problem.count);
    PlotSeries series{.name = "runs", .joined = false};
    QMap<int, int> runs;
    for (const search::Sample& sample : problem.samples)
        ++runs[sample.candidate];
    QMap<int, int> placed;
    for (const search::Sample& sample : problem.samples) {
        // Side by side in the order of their runs, so that equal values can be counted.
        const double x =
            sample.candidate + widthOfSlot * ((placed[sample.candidate]++ + 0.5) / runs[sample.candidate] - 0.5);
        const bool isOfCulprit =
            problem.count > 2 && std::ranges::any_of(state.culprits, [&](const search::Culprit& one) {
                return one.firstBad == sample.candidate && one.lastGood == sample.candidate - 1;
            });
        const double y = heightOf(plot, probe, sample.value);
        if (std::isfinite(y))
            series.points.push_back({x, y, isOfCulprit ? Mark::Worse : Mark::None});
        else
            series.points.push_back({x, std::nullopt, Mark::Fail});
    }
    for (const int skipped : problem.skipped)
        series.points.push_back({static_cast<double>(skipped), std::nullopt, Mark::Unclear});
    std::ranges::sort(series.points, {}, &PlotPoint::x);
    return series;
}

QString candidateToolTip(const Bisection& bisection, int stage, int index) {
    const Candidate& candidate = bisection.stages.at(stage).candidates.at(index);
    const Probe probe = bisection.probe.value_or(Probe());
    QStringList values;
    for (const search::Sample& sample : bisection.problemOf(stage).samples) {
        if (sample.candidate == index)
            values << (probe.signal != search::Signal::Failure ? probe.valueText(sample.value)
                                                               : QString(sample.value > 0 ? "fails" : "passes"));
    }
    const QString skipped = bisection.skippedIn(stage).value(index);
    return (candidate.shortId() + ' ' + candidate.title).trimmed() + '\n' +
           (!skipped.isEmpty() ? "Skipped: " + skipped
            : values.isEmpty() ? "Not run"
                               : counted(values.size(), "run") + ": " + listedBriefly(values));
}

} // namespace

Plot bisectionPlot(const std::shared_ptr<const Bisection>& bisection, int stage) {
    const Probe probe = bisection->probe.value_or(Probe());
    const search::Problem problem = bisection->problemOf(stage);
    const search::State state = search::assess(problem);
    QStringList labels;
    for (const Candidate& candidate : bisection->stages.at(stage).candidates)
        labels << candidate.shortId();

    Plot plot{.title = bisection->probe ? probe.text() : "Looking for what differs",
              .subtitle =
                  dotted({probe.unit, "a point for each run", problem.skipped.empty() ? "" : "? cannot be tested"}),
              .x = slotAxis(labels)};
    if (probe.signal == search::Signal::Failure)
        plot.yLabels = {"passes", "fails"};
    plot.series.push_back(runsSeries(plot, probe, problem, state));
    if (!bisection->request.comparesEndsOnly)
        addWhatRemains(plot, state, problem.count);
    plot.describeSlot = [=](const Plot&, int slot) { return candidateToolTip(*bisection, stage, slot); };
    plot.describePoint = [=](const PlotSeries& series, int point) {
        return candidateToolTip(*bisection, stage, static_cast<int>(std::lround(series.points.at(point).x)));
    };
    return plot;
}

} // namespace nightjar

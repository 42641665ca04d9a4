#include "views/verdicts/verdict_plots.h"

#include "models/analysis/catalog.h"
#include "models/core/wording.h"
#include "views/charts/axes.h"

namespace nightjar {
namespace {

struct VerdictSlot {
    std::function<QString()> describe;
    VerdictCounts counts;
    PlotPoint rate;
};

QList<VerdictSlot> slotsOfBuilds(const BuildList& builds, const QStringList& cells, const BuildAxis& axis) {
    VerdictCounter counter(cells);
    QList<VerdictSlot> perBuild;
    for (std::size_t i = 0; i < builds.size(); ++i) {
        const Build& build = *builds[i];
        const VerdictCounts counts = counter.count({&build});
        // A row that ran spares the look at all the others.
        const bool isBroken = counts.total() == counts[Verdict::Skip] && build.status() == BuildStatus::Broken;
        perBuild.push_back({[&build] { return buildToolTip(build); },
                            counts,
                            {0, {}, isBroken ? Mark::Broken : Mark::None, axis.gaps[i], build.id}});
    }
    return perBuild;
}

QString rateText(const VerdictCounts& counts) {
    const auto rate = counts.passRate();
    return counts.text() + '\n' +
           (rate ? "pass rate " + roundedText(100 * *rate) + '%' : "no pass rate: nothing was graded");
}

} // namespace

std::vector<Plot> verdictPlots(const HistoryPtr& history, const BuildList& builds, const QStringList& cells,
                               const QString& property) {
    if (builds.empty())
        return {};
    const BuildAxis axis(builds, BuildAxis::Spacing::Even);
    Plot counts{"Verdicts", "rows in each build", axis.axis};
    QList<VerdictSlot> tallies;
    if (!property.isEmpty()) {
        QStringList labels;
        for (const VersionGroup& group : groupByVersion(builds, property)) {
            labels << group.version;
            QString description =
                propertyLabel(property) + ' ' + group.version + ", " + counted(std::ssize(group.builds), "build");
            tallies.push_back(
                {[text = std::move(description)] { return text; }, VerdictCounter(cells).count(group.builds), {}});
        }
        counts.x = slotAxis(labels);
        counts.subtitle = "rows in all builds of each " + propertyLabel(property) + " version";
    } else {
        tallies = slotsOfBuilds(builds, cells, axis);
        counts.bands = axis.bands;
    }
    // The history is held for the builds that the tallies describe.
    const auto describe = [history, tallies](int slot) {
        return slot < std::ssize(tallies) ? tallies[slot].describe() + '\n' + rateText(tallies[slot].counts)
                                          : QString();
    };

    counts.describeSlot = [describe](const Plot&, int slot) { return describe(slot); };

    Plot rate = counts;
    rate.title = "Pass rate";
    rate.subtitle = "pass ÷ (pass + fail); records and skips are left out";
    rate.fixedY = {-8, 110};
    rate.ySuffix = "%";
    rate.describePoint = [describe](const PlotSeries&, int point) { return describe(point); };
    PlotSeries& line = rate.series.emplace_back(PlotSeries{"pass rate", 0, property.isEmpty()});
    for (const VerdictSlot& slot : std::as_const(tallies)) {
        PlotPoint point = slot.rate;
        point.x = static_cast<double>(line.points.size());
        if (const auto fraction = slot.counts.passRate())
            point.y = 100 * *fraction;
        if (slot.counts[Verdict::Fail] > 0)
            point.mark = Mark::Fail;
        line.points.push_back(point);
    }

    // Failures lie at the bottom, where they share a base line.
    for (const Verdict verdict : {Verdict::Fail, Verdict::Pass, Verdict::Record, Verdict::Skip}) {
        PlotBars& layer = counts.bars.emplace_back(PlotBars{nameOf(verdict), markOf(verdict)});
        for (const VerdictSlot& slot : std::as_const(tallies))
            layer.counts.push_back(slot.counts[verdict]);
    }
    return {counts, rate};
}

} // namespace nightjar

#include "models/analysis/comparison.h"

#include "models/analysis/catalog.h"
#include "models/analysis/findings/metric_series.h"
#include "models/analysis/selector.h"
#include "models/analysis/series.h"
#include "models/analysis/significance.h"
#include "models/core/error.h"
#include "models/core/parallel.h"
#include "models/core/wording.h"
#include "models/readers/aorta/conventions.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nightjar {
namespace {

ComparedSide sideOf(const History& history, const QString& selector, const QString& defaultLane) {
    BuildList builds = selectBuilds(history, selector, defaultLane, Repeats::All);
    // A build that is named by itself is wanted, excluded or not.
    if (builds.size() == 1) {
        const Exclusion* exclusion = history.annotations.exclusionOf(*builds.front());
        return {builds.front()->label() + (exclusion != nullptr ? " (excluded: " + exclusion->reason + ')' : QString()),
                builds};
    }
    const QString name = builds.front()->lane;
    std::erase_if(builds, [&](const Build* build) {
        return build->isExperiment() || history.annotations.exclusionOf(*build) != nullptr;
    });
    if (builds.empty())
        throw InputError("every build that '" + selector + "' names is excluded, or a step of an experiment");
    std::erase_if(builds, [newest = laneOf(*builds.back())](const Build* build) { return laneOf(*build) != newest; });
    if (selector.contains("..") && !selector.contains('='))
        return {builds.front()->label() + " to " + dateText(builds.back()->generatedAt) + " (" +
                    counted(std::ssize(builds), "build") + ')',
                builds};
    if (!selector.contains('='))
        return {name + ' ' + builds.back()->commit.shortId() + " (" + counted(std::ssize(builds), "run") + ')', builds};
    const QString property = selector.mid(selector.lastIndexOf(':', selector.indexOf('=')) + 1);
    return {name + ' ' + propertyLabel(property.section('=', 0, 0).toLower()) + ' ' + property.section('=', 1) + " (" +
                counted(std::ssize(builds), "build") + ')',
            builds};
}

/// One cell on one side.
class CellSample {
public:
    CellSample(const ComparedSide& side, const QString& cell, const Annotations& annotations)
        : m_cell(cell), m_annotations(annotations) {
        RowFinder rows(cell);
        for (const Build* build : side.builds) {
            const Result* row = rows.in(*build);
            if (row != nullptr && row->ran() && counts(*build, {}))
                m_rows.emplace_back(build, row);
        }
    }

    /// In the metric's unit, and with those that are not finite.
    std::vector<double> values(const Metric& metric) const {
        std::vector<double> found;
        for (const auto& [build, row] : m_rows) {
            const qsizetype index = row->measurements.indexOf(metric.name);
            if (index < 0 || !isMeasurement(*row) || !counts(*build, metric.name))
                continue;
            const auto [own, value] = row->measurements.at(index);
            found.push_back(own.unit == metric.unit ? value : value * unitFactor(own.unit, metric.unit).value_or(1));
        }
        return found;
    }

    /// Of all its builds. Only their scatter is used, so their unit does not matter.
    std::vector<double> samples(const Metric& metric) const {
        std::vector<double> found;
        for (const auto& [build, row] : m_rows) {
            if (isMeasurement(*row) && counts(*build, metric.name))
                std::ranges::copy(row->measurements.samples().value(row->measurements.indexOf(metric.name)),
                                  std::back_inserter(found));
        }
        return found;
    }

    /// Of the newest build in which the cell ran.
    const Result* newestRow() const { return m_rows.empty() ? nullptr : m_rows.back().second; }
    std::optional<Verdict> verdict() const {
        return m_rows.empty() ? std::nullopt : std::optional(newestRow()->verdict);
    }
    bool wasMeasured() const {
        return std::ranges::any_of(m_rows, [](const auto& one) { return isMeasurement(*one.second); });
    }

    /// The newest last.
    void addMetrics(MetricList& metrics) const {
        const MetricList* last = nullptr;
        for (const auto& [build, row] : m_rows) {
            if (const MetricList* before = std::exchange(last, &row->measurements.metrics());
                before == nullptr || *before != *last)
                metrics << *last;
        }
    }

    QString exclusionText(const ComparedSide& side, const QString& metric) const {
        for (const Build* build : side.builds) {
            if (const Exclusion* exclusion = m_annotations.exclusionOf(*build, m_cell, metric);
                exclusion != nullptr && !counts(*build, metric))
                return "excluded on " + dateText(build->generatedAt) + ": " + exclusion->reason;
        }
        return {};
    }

private:
    /// A side holds an excluded build only if it was named by itself, and says so in its label.
    bool counts(const Build& build, const QString& metric) const {
        return m_annotations.exclusionOf(build, m_cell, metric) == nullptr ||
               m_annotations.exclusionOf(build) != nullptr;
    }

    QString m_cell;
    const Annotations& m_annotations;
    std::vector<std::pair<const Build*, const Result*>> m_rows;
};

/// A value that really occurred, which the middle of two checksums is not.
double typicalValue(std::vector<double> values, const Metric& info) {
    if (values.empty())
        return 0;
    // The newest of several that is not finite is the news, and a median would hide it.
    if (!std::isfinite(values.back()))
        return values.back();
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (info.isNoisy())
        return median(std::move(values));
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// It waits until the number of all tests is known.
struct PendingTest {
    std::size_t row;
    SeriesNoise noise;
    std::vector<double> from;
    std::vector<double> to;
    Direction direction;
};

class Comparer {
public:
    Comparer(const Analysis& analysis, Comparison& comparison)
        : m_analysis(analysis),
          m_annotations(analysis.history->annotations),
          m_comparison(comparison),
          m_builds(comparison.before.builds),
          m_lanes(laneOf(*comparison.before.builds.front()), laneOf(*comparison.after.builds.front())) {
        m_builds.insert(m_builds.end(), comparison.after.builds.begin(), comparison.after.builds.end());
    }

    void run() {
        const QStringList cells = cellsOf(m_builds);
        for (const QString& cell : cells)
            addCell(cell);
        forEachInParallel(m_tests.size(), [this](std::size_t i) {
            const auto& [row, noise, from, to, direction] = m_tests[i];
            NoiseTest(noise, from, to, direction).judge(m_comparison.metrics[row], static_cast<int>(m_tests.size()));
        });
        std::ranges::stable_sort(m_comparison.metrics, {}, [](const MetricComparison& row) {
            const double size = std::abs(row.changePercent().value_or(0));
            return std::pair(row.judgement, row.judgement == Judgement::Unclear && std::isfinite(size) ? -size : 0);
        });
        const QSet<QString> known(cells.begin(), cells.end());
        for (const auto& [cell, twin] : m_twins) {
            if (known.contains(twin))
                addScaling(cell, twin);
        }
    }

private:
    void addCell(const QString& cell) {
        const CellSample before(m_comparison.before, cell, m_annotations);
        const CellSample after(m_comparison.after, cell, m_annotations);
        const auto exclusionText = [&](const QString& metric) {
            const QString text = before.exclusionText(m_comparison.before, metric);
            return text.isEmpty() ? after.exclusionText(m_comparison.after, metric) : text;
        };
        if (before.verdict() != after.verdict())
            (before.verdict() && after.verdict() ? m_comparison.flips : m_comparison.oneSided)
                .push_back({cell, before.verdict(), after.verdict(), exclusionText({})});
        const Result* newest = after.verdict() ? after.newestRow() : before.newestRow();
        if (newest == nullptr)
            return;
        if (newest->cell == cell)
            m_twins.emplace_back(cell, eightGpuTwinOf(*newest));
        if (!before.wasMeasured() || !after.wasMeasured())
            return;

        MetricList all;
        before.addMetrics(all);
        after.addMetrics(all);
        const QStringList otherSetup = changedSetup(all, before, after);
        const QString obstacle = obstacleText(all, otherSetup, before, after);
        for (const QString& name : namesInOrder(all)) {
            const auto isNamed = [&](const Metric* metric) { return metric->name == name; };
            const Metric& info = m_annotations.adjusted(**std::ranges::find_if(all.rbegin(), all.rend(), isNamed));
            std::vector<double> from = before.values(info);
            std::vector<double> to = after.values(info);
            const bool repeatsEntry = info.isOfEntry && std::exchange(m_lastTimedEntry, newest->entry) == newest->entry;
            if (repeatsEntry || (info.describesRun() && !otherSetup.contains(name)) || (from.empty() && to.empty()))
                continue;
            MetricComparison row{.cell = cell,
                                 .metric = name,
                                 .before = typicalValue(from, info),
                                 .after = typicalValue(to, info),
                                 .definition = &info,
                                 .lacksBefore = from.empty(),
                                 .lacksAfter = to.empty()};
            if (!judgeWithoutNoise(row, all, obstacle)) {
                for (std::vector<double>* values : {&from, &to})
                    std::erase_if(*values, [](double value) { return !std::isfinite(value); });
                if (!judgeByNoise(row, from, to) && !judgeBySamples(row, before, after))
                    judgeExactly(row, from, to);
            }
            addCaveat(row, exclusionText(name));
            m_comparison.metrics.push_back(row);
        }
    }

    static void addCaveat(MetricComparison& row, const QString& exclusion) {
        if (!exclusion.isEmpty()) {
            row.remark = exclusion;
            row.judgement = row.judgement == Judgement::OneSided ? Judgement::Unclear : row.judgement;
        } else if (row.remark.isEmpty() && row.definition->includesStartUp && row.metric == stepTimeMetric) {
            row.remark = "includes start-up";
        }
    }

    /// False if it takes the series' noise to judge the row.
    static bool judgeWithoutNoise(MetricComparison& row, const MetricList& all, const QString& obstacle) {
        const Metric& info = *row.definition;
        const auto isTakenOtherwise = [&](const Metric* other) {
            return other->name == info.name && !other->method.isEmpty() && !info.method.isEmpty() &&
                   other->method != info.method;
        };
        const auto settle = [&](Judgement judgement, const QString& remark) {
            row.judgement = judgement;
            row.remark = remark;
            return true;
        };
        if (row.lacksBefore || row.lacksAfter)
            return settle(Judgement::OneSided, row.lacksAfter ? "no longer measured" : "not measured before");
        if (info.describesRun())
            return settle(Judgement::Changed, "set-up");
        if (!std::isfinite(row.after) || !std::isfinite(row.before))
            return settle(std::isfinite(row.before) ? Judgement::Worse : Judgement::Unclear, "not finite");
        if (info.role == Role::Timing && (row.after <= 0) != (row.before <= 0))
            return settle(row.after <= 0 ? Judgement::Worse : Judgement::Unclear, "a time of 0 is no measurement");
        if (!obstacle.isEmpty() && info.direction != Direction::Zero)
            return settle(Judgement::Unclear, obstacle);
        return std::ranges::any_of(all, isTakenOtherwise) && settle(Judgement::Unclear, "the step time source differs");
    }

    /// Those that are constant on each side, or nearly, and differ between the sides.
    QStringList changedSetup(const MetricList& metrics, const CellSample& before, const CellSample& after) const {
        QStringList names;
        for (const Metric* read : metrics) {
            const Metric& metric = m_annotations.adjusted(*read);
            const QString& cell = after.newestRow()->cell;
            // One that varies from night to night has a series, like any result.
            if (metric.role != Role::Setup || names.contains(metric.name) ||
                !m_analysis.seriesOf(m_lanes.second, cell, metric.name).empty())
                continue;
            std::set<double> seen;
            for (const CellSample* side : {&before, &after})
                std::ranges::copy(side->values(metric), std::inserter(seen, seen.end()));
            if (seen.size() > 1)
                names << metric.name;
        }
        return names;
    }

    /// Why the cell's results cannot be compared, if they cannot.
    QString obstacleText(const MetricList& metrics, const QStringList& otherSetup, const CellSample& before,
                         const CellSample& after) const {
        if (!otherSetup.isEmpty())
            return "the set-up differs: " + otherSetup.join(", ");
        if (m_lanes.first.name == localLane && m_lanes.second.name == localLane && m_lanes.first != m_lanes.second)
            return "the runs have different devices or set-ups";
        for (const Metric* metric : metrics) {
            if (countsFailures(*metric) && (typicalValue(before.values(*metric), *metric) > 0) !=
                                               (typicalValue(after.values(*metric), *metric) > 0))
                return "one side did less work: see " + metric->name;
        }
        return {};
    }

    void addTest(const MetricComparison& row, const SeriesNoise& noise, const std::vector<double>& from,
                 const std::vector<double>& to) {
        const Direction own = row.definition->direction;
        const Direction better = own == Direction::None   ? Direction::Unchanged
                                 : own == Direction::Zero ? Direction::Lower
                                                          : own;
        m_tests.push_back({m_comparison.metrics.size(), noise, from, to, better});
    }

    bool judgeByNoise(const MetricComparison& row, const std::vector<double>& from, const std::vector<double>& to) {
        // A side whose lane is too short to show its noise, as the canary often is, borrows the other's.
        const auto noiseIn = [&](const Lane& lane) { return noiseOf(m_analysis.seriesOf(lane, row.cell, row.metric)); };
        auto noise = noiseIn(m_lanes.first);
        if (m_lanes.first != m_lanes.second)
            noise = std::max(noise, noiseIn(m_lanes.second));
        // Medians of several builds shrug off spikes. Where the detector has ruled out two alternating levels by
        // confirming a step between the sides, the robust noise is the one that applies.
        constexpr std::size_t fewestForRobustMedian = 3;
        if (const auto robust = noiseAtStepBetweenSides(row);
            noise && robust && std::min(from.size(), to.size()) >= fewestForRobustMedian)
            noise->sigma = std::min(noise->sigma, *robust);
        // With little history beyond the sides themselves, a step between them may not have been told from noise.
        if (row.definition->isContinuous() && (!noise || noise->degreesOfFreedom < std::ssize(from) + std::ssize(to))) {
            if (const auto own = noiseOfRepeats(from, to))
                noise = own;
        }
        const auto isPositive = [](double value) { return value > 0; };
        if (!noise || !std::ranges::all_of(from, isPositive) || !std::ranges::all_of(to, isPositive))
            return false;
        addTest(row, *noise, from, to);
        return true;
    }

    bool judgeBySamples(MetricComparison& row, const CellSample& before, const CellSample& after) {
        const std::vector<double> from = before.samples(*row.definition);
        const std::vector<double> to = after.samples(*row.definition);
        const auto noise = noiseOfSamples(from, to);
        if (!noise || !row.definition->isContinuous() || row.before <= 0 || row.after <= 0)
            return false;
        addTest(row, *noise, from, to);
        row.remark = QString("judged by %1 and %2 samples, with no history").arg(from.size()).arg(to.size());
        return true;
    }

    static void judgeExactly(MetricComparison& row, const std::vector<double>& from, const std::vector<double>& to) {
        const Metric& info = *row.definition;
        if ((info.isNoisy() || info.direction == Direction::None) && row.before != row.after) {
            row.remark = "too little history to know its noise";
        } else if (row.before == row.after) {
            const auto differs = [&](double value) { return value != row.before; };
            const bool varies =
                !info.isNoisy() && (std::ranges::any_of(from, differs) || std::ranges::any_of(to, differs));
            row.judgement = varies ? Judgement::Unclear : Judgement::Same;
            row.remark = varies ? "it differs between the builds of one side" : "";
        } else if (info.direction == Direction::Zero) {
            row.judgement = row.after > row.before ? Judgement::Worse : Judgement::Better;
        } else {
            row.judgement = Judgement::Changed;
        }
    }

    std::optional<double> noiseAtStepBetweenSides(const MetricComparison& row) const {
        const auto [early, late] = std::minmax(
            {&m_comparison.before.builds, &m_comparison.after.builds},
            [](const BuildList* a, const BuildList* b) { return a->front()->generatedAt < b->front()->generatedAt; });
        for (const MetricSeries& series : m_analysis.seriesOf(m_lanes.first, row.cell, row.metric)) {
            for (const detection::Segment& segment : series.fit.segments) {
                const Timestamp at = series.builds[segment.first]->generatedAt;
                if (segment.stepsIn && !segment.provisional && m_lanes.first == m_lanes.second &&
                    early->back()->generatedAt < at && at <= late->front()->generatedAt)
                    return series.fit.noise;
            }
        }
        return std::nullopt;
    }

    void addScaling(const QString& cell, const QString& twin) {
        for (const QString& metric : {medianStepTimeMetric, stepTimeMetric}) {
            const auto ratio = [&](const ComparedSide& side) -> std::optional<double> {
                const Metric& info = aortaMetric(metric);
                const double two = typicalValue(CellSample(side, cell, m_annotations).values(info), info);
                const double eight = typicalValue(CellSample(side, twin, m_annotations).values(info), info);
                return two > 0 && eight > 0 ? std::optional(two / eight) : std::nullopt;
            };
            if (Scaling scaling{cell, metric, ratio(m_comparison.before), ratio(m_comparison.after)};
                scaling.before || scaling.after) {
                const CellSample sample(scaling.after ? m_comparison.after : m_comparison.before, cell, m_annotations);
                scaling.includesStartUp = metric == stepTimeMetric && stepTimeIncludesStartUp(*sample.newestRow());
                m_comparison.scaling.push_back(scaling);
                return;
            }
        }
    }

    const Analysis& m_analysis;
    const Annotations& m_annotations;
    Comparison& m_comparison;
    BuildList m_builds;
    std::pair<Lane, Lane> m_lanes;
    QString m_lastTimedEntry;
    std::vector<std::pair<QString, QString>> m_twins; ///< each cell, and the name that its twin on 8 GPUs would have
    std::vector<PendingTest> m_tests;
};

} // namespace

QString VerdictFlip::text() const {
    const auto word = [](std::optional<Verdict> verdict) { return verdict ? nameOf(*verdict) : "did not run"; };
    return word(before) + " → " + word(after) + (exclusion.isEmpty() ? QString() : "; " + exclusion);
}

QString Comparison::tally() const {
    QStringList parts;
    for (const Judgement judgement : allJudgements) {
        if (const auto count = std::ranges::count(metrics, judgement, &MetricComparison::judgement); count > 0)
            parts << QString::number(count) + ' ' + nameOf(judgement).replace('_', '-');
    }
    return parts.isEmpty() ? "no metric was measured on both sides"
                           : "of " + counted(std::ssize(metrics), "metric") + ", " + listed(parts);
}

Comparison compare(const Analysis& analysis, const QString& before, const QString& after, const QString& defaultLane) {
    Comparison comparison{sideOf(*analysis.history, before, defaultLane),
                          sideOf(*analysis.history, after, defaultLane)};
    // Two builds of one day would have the same label.
    const bool lookAlike = comparison.before.label == comparison.after.label;
    for (ComparedSide* side : {&comparison.before, &comparison.after}) {
        if (const Build& build = *side->builds.front(); lookAlike && side->builds.size() == 1)
            side->label = (build.lane + ' ' + minuteText(build.generatedAt) + ' ' + build.commit.shortId()).trimmed();
    }
    Comparer(analysis, comparison).run();
    return comparison;
}

} // namespace nightjar

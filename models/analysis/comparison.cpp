#include "models/analysis/comparison.h"

#include "models/analysis/catalog.h"
#include "models/analysis/selector.h"
#include "models/analysis/series.h"
#include "models/analysis/significance.h"
#include "models/core/parallel.h"
#include "models/core/wording.h"

#include <algorithm>
#include <set>

namespace nightjar {
namespace {

ComparedSide sideOf(const History& history, const QString& selector, const QString& defaultLane) {
    BuildList builds = selectBuilds(history, selector, defaultLane);
    // A build that is named by itself is wanted, excluded or not.
    if (builds.size() == 1)
        return {builds.front()->label() +
                    (history.annotations.exclusionOf(*builds.front()) != nullptr ? " (excluded)" : ""),
                builds};
    const QString lane = builds.front()->lane;
    std::erase_if(builds, [&](const Build* build) { return history.annotations.exclusionOf(*build) != nullptr; });
    const QString version =
        selector.mid(selector.lastIndexOf(':', selector.indexOf('=')) + 1).replace("rocm=", "ROCm ").replace('=', ' ');
    return {lane + ' ' + version + " (" + counted(std::ssize(builds), "build") + ')', builds};
}

/// One cell on one side.
class CellSample {
public:
    CellSample(const ComparedSide& side, const QString& cell, const Annotations& annotations)
        : m_side(side), m_cell(cell), m_annotations(annotations) {
        RowFinder rows(cell);
        for (const Build* build : side.builds) {
            const Result* row = rows.in(*build);
            if (row != nullptr && row->ran() && counts(*build, {}))
                m_rows.emplace_back(build, row);
        }
    }

    std::vector<double> values(const QString& metric) const {
        std::vector<double> found;
        for (const auto& [build, row] : m_rows) {
            if (const auto value = row->value(metric); value && isMeasurement(*row) && counts(*build, metric))
                found.push_back(*value);
        }
        return found;
    }

    /// Of the newest build in which the cell ran.
    const Result* newestRow() const { return m_rows.empty() ? nullptr : m_rows.back().second; }
    std::optional<Verdict> verdict() const {
        return m_rows.empty() ? std::nullopt : std::optional(newestRow()->verdict);
    }

    void addStepTimeSources(std::set<QString>& sources) const {
        for (const auto& [build, row] : m_rows) {
            if (row->value(stepTimeMetric) && !row->stepTimeSource.isEmpty())
                sources.insert(row->stepTimeSource);
        }
    }

private:
    bool counts(const Build& build, const QString& metric) const {
        return m_side.builds.size() == 1 || m_annotations.exclusionOf(build, m_cell, metric) == nullptr;
    }

    const ComparedSide& m_side;
    QString m_cell;
    const Annotations& m_annotations;
    std::vector<std::pair<const Build*, const Result*>> m_rows;
};

/// A value that really occurred, which the middle of two checksums is not.
double typicalValue(std::vector<double> values, const MetricInfo& info) {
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
          m_builds(comparison.before.builds) {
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
        std::ranges::stable_sort(m_comparison.metrics, {}, &MetricComparison::judgement);
        for (const QString& cell : cells) {
            if (const QString twin = entryOf(cell) + "_8gpu" + cell.mid(entryOf(cell).size()); cells.contains(twin))
                addScaling(cell, twin);
        }
    }

private:
    void addCell(const QString& cell) {
        const CellSample before(m_comparison.before, cell, m_annotations);
        const CellSample after(m_comparison.after, cell, m_annotations);
        if (before.verdict() != after.verdict())
            (before.verdict() && after.verdict() ? m_comparison.flips : m_comparison.oneSided)
                .push_back({cell, before.verdict(), after.verdict()});

        const QStringList metrics = metricsOf(m_builds, {cell});
        const QStringList otherSetup = changedSetup(metrics, before, after);
        std::set<QString> sources;
        before.addStepTimeSources(sources);
        after.addStepTimeSources(sources);
        for (const QString& metric : metrics) {
            const MetricInfo info = m_annotations.infoOf(metric);
            const std::vector<double> from = before.values(metric);
            const std::vector<double> to = after.values(metric);
            const bool repeatsEntry =
                metric == entryDurationMetric && std::exchange(m_lastTimedEntry, entryOf(cell)) == entryOf(cell);
            if (from.empty() || to.empty() || repeatsEntry)
                continue;
            MetricComparison row{cell, metric, typicalValue(from, info), typicalValue(to, info)};
            if (info.direction == Direction::None) {
                if (!otherSetup.contains(metric))
                    continue;
                row.judgement = Judgement::Changed;
                row.remark = "set-up";
            } else if (!otherSetup.isEmpty()) {
                row.remark = "the set-up differs: " + otherSetup.join(", ");
            } else if (sources.size() > 1 && metric.contains("step_time")) {
                row.remark = "the step time source differs";
            } else {
                judge(row, info, from, to);
                if (metric == stepTimeMetric && row.remark.isEmpty() && stepTimeIncludesStartUp(*after.newestRow()))
                    row.remark = "includes start-up";
            }
            m_comparison.metrics.push_back(row);
        }
    }

    QStringList changedSetup(QStringList metrics, const CellSample& before, const CellSample& after) const {
        metrics.removeIf([&](const QString& metric) {
            if (!definesSetup(metric, m_annotations.infoOf(metric)))
                return true;
            std::set<double> seen;
            for (const CellSample* side : {&before, &after})
                std::ranges::copy(side->values(metric), std::inserter(seen, seen.end()));
            return seen.size() < 2;
        });
        return metrics;
    }

    void judge(MetricComparison& row, const MetricInfo& info, const std::vector<double>& from,
               const std::vector<double>& to) {
        // A side whose lane is too short to show its noise, as the canary often is, borrows the other's.
        const auto noiseIn = [&](const ComparedSide& side) {
            return noiseOf(m_analysis.seriesOf(side.builds.front()->lane, row.cell, row.metric));
        };
        auto noise = noiseIn(m_comparison.before);
        if (m_comparison.after.builds.front()->lane != m_comparison.before.builds.front()->lane)
            noise = std::max(noise, noiseIn(m_comparison.after));
        // Medians of several builds shrug off spikes. Where the detector has ruled out two alternating levels by
        // confirming a step between the sides, the robust noise is the one that applies.
        constexpr std::size_t fewestForRobustMedian = 3;
        if (const auto robust = noiseAtStepBetweenSides(row);
            noise && robust && std::min(from.size(), to.size()) >= fewestForRobustMedian)
            noise->sigma = std::min(noise->sigma, *robust);
        const auto isPositive = [](double value) { return value > 0; };
        if (noise && std::ranges::all_of(from, isPositive) && std::ranges::all_of(to, isPositive)) {
            m_tests.push_back({m_comparison.metrics.size(), *noise, from, to, info.direction});
        } else if (info.isNoisy() && row.before != row.after) {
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
        for (const MetricSeries& series : m_analysis.seriesOf(early->front()->lane, row.cell, row.metric)) {
            for (const detection::Segment& segment : series.fit.segments) {
                const Timestamp at = series.builds[segment.first]->generatedAt;
                if (segment.stepsIn && !segment.provisional && late->front()->lane == early->front()->lane &&
                    early->back()->generatedAt < at && at <= late->front()->generatedAt)
                    return series.fit.noise;
            }
        }
        return std::nullopt;
    }

    void addScaling(const QString& cell, const QString& twin) {
        for (const QString& metric : {medianStepTimeMetric, stepTimeMetric}) {
            const auto ratio = [&](const ComparedSide& side) -> std::optional<double> {
                const std::vector<double> two = CellSample(side, cell, m_annotations).values(metric);
                const std::vector<double> eight = CellSample(side, twin, m_annotations).values(metric);
                return two.empty() || eight.empty() || median(eight) <= 0 ? std::nullopt
                                                                          : std::optional(median(two) / median(eight));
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
    QString m_lastTimedEntry;
    std::vector<PendingTest> m_tests;
};

} // namespace

QString VerdictFlip::text() const {
    const auto word = [](std::optional<Verdict> verdict) { return verdict ? nameOf(*verdict) : "did not run"; };
    return word(before) + " → " + word(after);
}

QString Comparison::tally() const {
    QStringList parts;
    for (const Judgement judgement : allJudgements) {
        if (const auto count = std::ranges::count(metrics, judgement, &MetricComparison::judgement); count > 0)
            parts << QString::number(count) + ' ' + nameOf(judgement);
    }
    return parts.isEmpty() ? "no metric was measured on both sides"
                           : "of " + counted(std::ssize(metrics), "metric") + ", " + listed(parts);
}

Comparison compare(const Analysis& analysis, const QString& before, const QString& after, const QString& defaultLane) {
    Comparison comparison{sideOf(*analysis.history, before, defaultLane),
                          sideOf(*analysis.history, after, defaultLane)};
    Comparer(analysis, comparison).run();
    return comparison;
}

} // namespace nightjar

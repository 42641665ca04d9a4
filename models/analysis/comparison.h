#pragma once

#include "models/analysis/analysis.h"
#include "models/core/statistics.h"

namespace nightjar {

enum class Judgement { Worse, Changed, OneSided, Better, Unclear, Same };
template <>
struct EnumNames<Judgement> {
    static constexpr std::array names{"worse", "changed", "one_sided", "better", "unclear", "same"};
};
inline constexpr std::array allJudgements{Judgement::Worse,  Judgement::Changed, Judgement::OneSided,
                                          Judgement::Better, Judgement::Unclear, Judgement::Same};

struct MetricComparison {
    QString cell;
    QString metric;
    double before = 0; ///< the median of that side's builds
    double after = 0;
    Judgement judgement = Judgement::Unclear;
    /// For the change in percent. All of a comparison's intervals hold at once with 95% confidence.
    std::optional<std::pair<double, double>> interval{};
    std::optional<double> effectSize{}; ///< the change, in standard deviations of one night
    QString remark{};

    const Metric* definition = nullptr; ///< with the user's direction
    bool lacksBefore = false;           ///< for one that is one-sided
    bool lacksAfter = false;

    std::optional<double> valueBefore() const { return lacksBefore ? std::nullopt : std::optional(before); }
    std::optional<double> valueAfter() const { return lacksAfter ? std::nullopt : std::optional(after); }
    std::optional<double> changePercent() const { return percentChange(valueBefore(), valueAfter()); }
};

/// A cell whose verdict differs between the sides. No verdict means that it did not run there.
struct VerdictFlip {
    QString cell;
    std::optional<Verdict> before;
    std::optional<Verdict> after;
    QString exclusion{}; ///< in words, where that is why a side has none

    /// "pass → fail"
    QString text() const;
};

/// A cell's step time on 2 GPUs over that of its twin on 8, with the same batch for each GPU: 1 is perfect.
struct Scaling {
    QString cell;
    QString metric;
    std::optional<double> before;
    std::optional<double> after;
    bool includesStartUp = false;
};

/// One build, or all the builds of a version.
struct ComparedSide {
    QString label;
    BuildList builds;
};

struct Comparison {
    ComparedSide before;
    ComparedSide after;
    std::vector<MetricComparison> metrics{}; ///< worse first
    std::vector<VerdictFlip> flips{};
    std::vector<VerdictFlip> oneSided{};
    std::vector<Scaling> scaling{};

    /// "of 75 metrics, 3 worse, 12 better and 60 same"
    QString tally() const;
};

/// Takes two build selectors, and throws InputError when one matches nothing.
Comparison compare(const Analysis& analysis, const QString& before, const QString& after, const QString& defaultLane);

} // namespace nightjar

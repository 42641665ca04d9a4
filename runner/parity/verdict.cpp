#include "runner/parity/verdict.h"

#include <fmt/format.h>

#include <algorithm>

namespace nightjar::runner::parity {
namespace {

using Names = std::vector<std::string>;

std::string counted(std::ptrdiff_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// "a, b, c and 4 more", of at least one.
std::string listed(Names items) {
    constexpr std::size_t shown = 3;
    const std::string last = items.size() > shown + 1 ? fmt::format("{} more", items.size() - shown) : items.back();
    items.resize(std::min(shown, items.size() - 1));
    return items.empty() ? last : fmt::format("{} and {}", fmt::join(items, ", "), last);
}

Names points_where(const SweepEvidence& evidence, bool (PointEvidence::*holds)() const) {
    Names names;
    for (const PointEvidence& point : evidence.points) {
        if ((point.*holds)())
            names.push_back(point.name);
    }
    return names;
}

std::string variation_text(const SweepEvidence& evidence, const Names& varying) {
    const bool several = varying.size() > 1;
    return fmt::format(
        "{} gave different bits across {}{}{}.", several ? counted(std::ssize(varying), "point") : varying.front(),
        evidence.settings > 1 ? counted(evidence.settings, "setting") : "launches",
        several ? ", first " + varying.front() : "", evidence.cause.empty() ? "" : "; " + evidence.cause);
}

Judgement judge_without_difference(const SweepEvidence& evidence) {
    using enum Verdict;
    const auto control = std::ranges::find(evidence.points, control_point, &PointEvidence::name);
    const auto tested = std::ranges::count_if(evidence.points, [](const PointEvidence& point) {
        return point.name != control_point && point.distinct_digests > 0;
    });
    const std::string settings = counted(evidence.settings, "setting");
    if (!evidence.gaps.empty())
        return {inconclusive, "The sweep is incomplete: " + listed(evidence.gaps) + '.'};
    if (tested == 0)
        return {inconclusive, "There is no point to test."};
    if (evidence.settings < 2)
        return {inconclusive, "With " + settings + " there is nothing to compare."};
    if (control == evidence.points.end())
        return {inconclusive, "There is no control, so nothing shows that the settings changed the order of addition."};
    if (control->distinct_digests < 2)
        return {inconclusive, "The control never varied, so the settings may not have changed the order of addition."};
    return {pass, fmt::format("{} kept the same bits across {}, while the control gave {} different results.",
                              tested == 1 ? "The one point" : "All " + counted(tested, "point"), settings,
                              control->distinct_digests)};
}

} // namespace

bool PointEvidence::ranks_disagree() const {
    const auto* known = std::ranges::find(all_points, name, &Point::name);
    return ranks_differ && name != control_point && known != all_points.end() && !known->sharded;
}

SweepJudgement judge_sweep(const SweepEvidence& evidence) {
    constexpr auto fail = Verdict::fail;
    if (const Names varying = points_where(evidence, &PointEvidence::varies); !varying.empty())
        return {{fail, variation_text(evidence, varying)}, varying};
    if (evidence.tp4_equals_tp1 == false) {
        return {{fail, "The logprobs of the sharded vocabulary (TP4) differ from those of the whole (TP1)."},
                {"logprob.tp4.selected", "logprob.tp4.lse", "logprob.tp1.selected", "logprob.tp1.lse"}};
    }
    if (const Names points = points_where(evidence, &PointEvidence::ranks_disagree); !points.empty())
        return {{fail, "The ranks disagree on " + listed(points) + ", which all of them should hold alike."}, points};
    return {judge_without_difference(evidence)};
}

} // namespace nightjar::runner::parity

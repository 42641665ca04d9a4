#include "models/analysis/findings/copy_watch.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace nightjar {
namespace {

/// Sizes and accuracies may well be the same every night.
bool variesByItself(const Metric& metric) {
    return metric.role == Role::Timing || metric.role == Role::Rate;
}

/// 0 for a row without such values.
std::size_t hashOfTimings(const Result& row) {
    constexpr std::size_t multiplier = 0x9E3779B97F4A7C15;
    std::size_t hash = 0;
    for (const auto& [metric, value] : row.measurements) {
        if (variesByItself(metric))
            hash = std::rotl((hash ^ std::bit_cast<std::size_t>(value)) * multiplier, 29);
    }
    return hash;
}

/// A mean of whole ticks, such as 8576.666..., says no more than the ticks do.
double asTicks(double value) {
    constexpr int mostRuns = 2000;
    constexpr double rounding = 1e-15;
    for (int runs = 1; runs <= mostRuns; ++runs) {
        if (const double ticks = value * runs; std::abs(ticks - std::round(ticks)) <= rounding * ticks)
            return std::round(ticks);
    }
    return value;
}

int digitsOf(double value) {
    constexpr int mostDigits = 12; // those past it may be left over from arithmetic on a round number
    QString mantissa = QString::number(value, 'e', mostDigits - 1).section('e', 0, 0).remove('.');
    while (mantissa.endsWith('0'))
        mantissa.chop(1);
    return static_cast<int>(mantissa.size());
}

/// The digits of its timings beyond those that two runs on a quiet machine may share.
int unlikelyDigitsOf(const Result& row) {
    constexpr int likelyDigits = 3;
    int digits = 0;
    for (const auto& [metric, value] : row.measurements) {
        if (variesByItself(metric))
            digits +=
                std::max(0, std::min(digitsOf(std::abs(value)), digitsOf(asTicks(std::abs(value)))) - likelyDigits);
    }
    return digits;
}

} // namespace

bool CopyWatch::isCopy(const Build& build, const Result& row) {
    constexpr std::size_t fewestFresh = 3;
    constexpr int beyondChance = 6;
    const std::size_t hash = m_repeatsByNature ? 0 : hashOfTimings(row);
    if (hash == 0)
        return false;
    const Build* previous = std::exchange(m_previous, &build);
    const auto* const same = std::ranges::find(m_recent, hash, &Seen::hash);
    if (same == m_recent.end()) {
        m_recent.at(m_freshCount++ % remembered) = {hash, &build};
        if (std::exchange(m_isReported, false))
            m_changes.back().item.episode.recovered = &build;
        m_original = nullptr;
        return false;
    }
    // Values that were constant from the start, or that go round a few, come from a model or a coarse clock.
    if (m_freshCount < fewestFresh || (m_original != nullptr && m_original != same->build)) {
        m_repeatsByNature = true;
        m_changes.clear();
        return false;
    }
    if (std::exchange(m_original, same->build) == nullptr) {
        m_episode = {previous, &build};
        m_unlikelyDigits = 0;
    }
    m_episode.lastSeen = &build;
    m_unlikelyDigits += unlikelyDigitsOf(row);
    if (m_unlikelyDigits < beyondChance)
        return false;
    if (!std::exchange(m_isReported, true))
        m_changes.push_back(
            {FindingKind::Repeated,
             {.cell = row.cell, .remark = "every timing equals that of " + dateText(m_original->generatedAt)}});
    m_changes.back().item.episode = m_episode;
    return true;
}

std::vector<Change> CopyWatch::takeChanges() {
    return std::move(m_changes);
}

} // namespace nightjar

#include "models/analysis/significance.h"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace nightjar {
namespace {

std::vector<double> logarithmsOf(std::vector<double> values) {
    std::ranges::transform(values, values.begin(), [](double value) { return std::log(value); });
    return values;
}

bool haveLogarithms(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return value > 0 && std::isfinite(value); });
}

double squaresAboutMean(const std::vector<double>& values) {
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    return std::accumulate(values.begin(), values.end(), 0.0,
                           [mean](double sum, double value) { return sum + (value - mean) * (value - mean); });
}

double varianceOfMedian(const SeriesNoise& noise, const std::vector<double>& values) {
    constexpr std::size_t fewestForOwnScatter = 8;
    const auto count = static_cast<double>(values.size());
    // A version's builds may span a step of their own, and then scatter more than the series does about its levels.
    const double sigma =
        values.size() >= fewestForOwnScatter ? std::max(noise.sigma, robustSigma(logarithmsOf(values))) : noise.sigma;
    const double medianOverMean = count > 2 ? std::numbers::pi / 2 : 1;
    const double nightsPerIndependentOne = (1 + noise.autocorrelation) / (1 - noise.autocorrelation);
    return sigma * sigma * std::min(1.0, medianOverMean * nightsPerIndependentOne / count) +
           noise.betweenRuns * noise.betweenRuns;
}

} // namespace

std::optional<SeriesNoise> noiseOf(std::span<const MetricSeries> series) {
    constexpr int fewestDegrees = 5;
    constexpr double highestAutocorrelation = 0.9;
    SeriesNoise noise;
    double squares = 0;
    for (const MetricSeries& one : series) {
        squares += one.squaredResiduals;
        for (const detection::Segment& segment : one.fit.segments)
            noise.degreesOfFreedom += segment.last - segment.first - (segment.creeps ? 1 : 0);
        noise.autocorrelation = std::clamp(one.fit.autocorrelation, noise.autocorrelation, highestAutocorrelation);
    }
    if (noise.degreesOfFreedom < fewestDegrees || !std::isfinite(squares))
        return std::nullopt;
    noise.sigma = std::sqrt(squares / noise.degreesOfFreedom);
    return noise;
}

std::optional<SeriesNoise> noiseOfRepeats(const std::vector<double>& before, const std::vector<double>& after) {
    constexpr std::size_t fewestRuns = 3;
    if (std::min(before.size(), after.size()) < fewestRuns || !haveLogarithms(before) || !haveLogarithms(after))
        return std::nullopt;
    const int degrees = static_cast<int>(before.size() + after.size()) - 2;
    const double squares = squaresAboutMean(logarithmsOf(before)) + squaresAboutMean(logarithmsOf(after));
    return SeriesNoise{std::sqrt(squares / degrees), 0, degrees};
}

std::optional<SeriesNoise> noiseOfSamples(const std::vector<double>& before, const std::vector<double>& after) {
    constexpr double assumedBetweenRuns = 0.01;
    auto noise = noiseOfRepeats(before, after);
    if (noise)
        noise->betweenRuns = assumedBetweenRuns;
    return noise;
}

double criticalT(double twoSidedProbability, int degreesOfFreedom) {
    // A comparison asks for the same few quantiles in each of its rows.
    thread_local std::map<std::pair<double, int>, double> known;
    const auto [entry, isNew] = known.try_emplace({twoSidedProbability, degreesOfFreedom});
    if (isNew)
        entry->second = boost::math::quantile(
            boost::math::complement(boost::math::students_t(degreesOfFreedom), twoSidedProbability / 2));
    return entry->second;
}

NoiseTest::NoiseTest(const SeriesNoise& noise, const std::vector<double>& before, const std::vector<double>& after,
                     Direction direction)
    : m_noise(noise),
      m_standardError(std::sqrt(varianceOfMedian(noise, before) + varianceOfMedian(noise, after))),
      m_direction(direction) {}

void NoiseTest::judge(MetricComparison& row, int testCount) const {
    constexpr double chance = 0.05;
    constexpr double smallestThatMatters = 0.02;
    const double change = std::log(row.after / row.before);
    const double margin = criticalT(chance / testCount, m_noise.degreesOfFreedom) * m_standardError;
    const double marginAlone = criticalT(chance, m_noise.degreesOfFreedom) * m_standardError;
    row.interval = {100 * std::expm1(change - margin), 100 * std::expm1(change + margin)};
    if (m_noise.sigma > 1e-9 && m_noise.betweenRuns == 0)
        row.effectSize = change / m_noise.sigma;

    if (std::abs(change) < smallestThatMatters || std::abs(change) <= marginAlone)
        row.judgement = Judgement::Same;
    else if (std::abs(change) <= margin)
        row.judgement = Judgement::Unclear;
    else if (m_direction == Direction::Unchanged)
        row.judgement = Judgement::Changed;
    else
        row.judgement = isWorse(m_direction, change > 0) ? Judgement::Worse : Judgement::Better;

    // "The same" would overclaim for a large difference in a series too noisy to judge it.
    constexpr double tooLargeToCallSame = 0.10;
    if (row.judgement == Judgement::Same && std::abs(change) > tooLargeToCallSame)
        row.judgement = Judgement::Unclear;
}

std::optional<MetricComparison> compareRepeats(const std::vector<double>& before, const std::vector<double>& after,
                                               Direction better) {
    constexpr double widestToCallSamePercent = 5;
    const auto noise = noiseOfRepeats(before, after);
    if (!noise)
        return std::nullopt;
    MetricComparison row{{}, {}, median(before), median(after)};
    NoiseTest(*noise, before, after, better).judge(row, 1);
    if (row.judgement == Judgement::Same && row.interval &&
        std::max(-row.interval->first, row.interval->second) > widestToCallSamePercent)
        row.judgement = Judgement::Unclear;
    return row;
}

std::optional<MetricComparison> compareWithUsual(const std::vector<double>& usual, double value, Direction better) {
    // A workstation is noisier than a nightly's host, so the bar is that of many tests, and only a plain change counts.
    constexpr int asIfTests = 10;
    constexpr double smallestPlainRatio = 1.1;
    constexpr std::size_t fewestForOwnNoise = 5;
    constexpr double ratioBeyondAnyNoise = 2;
    if (usual.empty() || !haveLogarithms(usual) || !haveLogarithms({value}))
        return std::nullopt;
    MetricComparison row{{}, {}, median(usual), value};
    if (usual.size() < fewestForOwnNoise) {
        const auto [least, most] = std::ranges::minmax(usual);
        if (value > most * ratioBeyondAnyNoise || value < least / ratioBeyondAnyNoise)
            row.judgement = isWorse(better, value > most) ? Judgement::Worse : Judgement::Better;
        return row;
    }
    // Robust, or one slow run among the earlier ones would hide the next.
    const SeriesNoise noise{robustSigma(logarithmsOf(usual)), 0, static_cast<int>(usual.size()) - 1};
    NoiseTest(noise, usual, {value}, better).judge(row, asIfTests);
    if (std::abs(std::log(row.after / row.before)) <= std::log(smallestPlainRatio))
        row.judgement = Judgement::Same;
    return row;
}

} // namespace nightjar

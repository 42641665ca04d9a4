#include "models/analysis/significance.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace nightjar {
namespace {

double varianceOfMedian(const SeriesNoise& noise, std::vector<double> values) {
    constexpr std::size_t fewestForOwnScatter = 8;
    const auto count = static_cast<double>(values.size());
    std::ranges::transform(values, values.begin(), [](double value) { return std::log(value); });
    // A version's builds may span a step of their own, and then scatter more than the series does about its levels.
    const double sigma =
        values.size() >= fewestForOwnScatter ? std::max(noise.sigma, robustSigma(values)) : noise.sigma;
    const double medianOverMean = count > 2 ? std::numbers::pi / 2 : 1;
    const double nightsPerIndependentOne = (1 + noise.autocorrelation) / (1 - noise.autocorrelation);
    return sigma * sigma * std::min(1.0, medianOverMean * nightsPerIndependentOne / count);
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

double criticalT(double twoSidedProbability, int degreesOfFreedom) {
    // Newton's method on the logarithm of the normal's tails, which is concave, from above the root.
    double z = std::sqrt(-2 * std::log(twoSidedProbability));
    for (int i = 0; i < 5; ++i) {
        const double tails = std::erfc(z / std::numbers::sqrt2);
        const double density = std::numbers::sqrt2 * std::numbers::inv_sqrtpi * std::exp(-z * z / 2);
        z += std::log(tails / twoSidedProbability) * tails / density;
    }
    // A closed form that takes the normal quantile to t's, and stays close far into the tails.
    const double n = degreesOfFreedom;
    return std::sqrt(n * std::expm1(z * z * (n - 1.5) / ((n - 1) * (n - 1))));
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
    if (m_noise.sigma > 1e-9)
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

} // namespace nightjar

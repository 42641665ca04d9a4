#include "models/detection/autocorrelation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace nightjar::detection {
namespace {

/// The autocorrelations considered are 0, 0.1, ... 0.8. Beyond that, noise cannot be told from change.
constexpr int correlationCount = 9;
constexpr double correlationSpacing = 0.1;
using Odds = std::array<double, correlationCount>;

/// What is believed before the lane is seen, with the weight of four series: mostly independent nights.
constexpr Odds priorSeries{2.0, 0.4, 0.3, 0.3, 0.3, 0.3, 0.2, 0.1, 0.1};

Odds likelihoodOf(const Correlation& measured) {
    Odds misfit{};
    // Fisher's transform gives the estimate about the same spread at every true value.
    const double seen = std::atanh(std::clamp(measured.estimate, 0.0, 0.9));
    for (int k = 0; k < correlationCount; ++k) {
        const double truth = k * correlationSpacing;
        misfit[k] = std::pow(seen - std::atanh(truth), 2) * measured.nights * (1 - truth * truth);
    }
    const double least = std::ranges::min(misfit);
    Odds likelihood{};
    std::ranges::transform(misfit, likelihood.begin(), [&](double each) { return std::exp((least - each) / 2); });
    return likelihood;
}

Odds posteriorOf(Odds likelihood, const Odds& prior) {
    const double total = std::inner_product(likelihood.begin(), likelihood.end(), prior.begin(), 0.0);
    for (int k = 0; k < correlationCount; ++k)
        likelihood[k] *= prior[k] / total;
    return likelihood;
}

} // namespace

Correlation lagOneCorrelation(std::span<const double> residuals, int fittedLevels) {
    const double squares = std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
    if (squares == 0)
        return {};
    const double raw = std::inner_product(residuals.begin() + 1, residuals.end(), residuals.begin(), 0.0) / squares;
    const auto nights = static_cast<int>(residuals.size());
    // The small-sample bias is -(1 + 3r) / n for one fitted mean, and about (1 + r) / n more for each further one.
    return {raw + (fittedLevels * (1 + raw) + 2 * raw) / nights, nights - fittedLevels};
}

std::vector<double> poolCorrelations(std::span<const Correlation> measured) {
    constexpr int learningRounds = 20;
    std::vector<Odds> likelihoods(measured.size());
    std::ranges::transform(measured, likelihoods.begin(), likelihoodOf);
    // However large the lane, a part of the belief stays open, or a rare kind of series would be ruled out.
    constexpr double seriesPerPrior = 40;
    Odds start = priorSeries;
    for (double& weight : start)
        weight *= std::max(1.0, static_cast<double>(measured.size()) / seriesPerPrior);
    Odds prior = start;
    for (int round = 0; round < learningRounds; ++round) {
        Odds counts = start;
        for (const Odds& likelihood : likelihoods)
            std::ranges::transform(counts, posteriorOf(likelihood, prior), counts.begin(), std::plus{});
        prior = counts;
    }
    std::vector<double> pooled(measured.size());
    for (std::size_t i = 0; i < measured.size(); ++i) {
        const Odds posterior = posteriorOf(likelihoods[i], prior);
        for (int k = 0; k < correlationCount && measured[i].nights > 0; ++k)
            pooled[i] += posterior[k] * k * correlationSpacing;
    }
    return pooled;
}

} // namespace nightjar::detection

#include "models/analysis/detection/stages.h"
#include "models/core/parallel.h"
#include "models/core/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace nightjar::detection {
namespace {

constexpr double sigmaPerMedianDeviation = 1.4826;
/// A tenth of the smallest step that is reported: finer structure would only cost time.
constexpr double finestNoise = 0.002;
/// More outliers than this are a second level, not spikes.
constexpr double secondLevelShare = 0.25;

/// Coarsely rounded values mostly repeat, which hides their noise, but often flicker by one unit.
double roundingNoise(const std::vector<double>& jumps) {
    constexpr double sameUnit = 1.5;
    constexpr double leastShare = 0.1;
    constexpr double leastFlickers = 5;
    double unit = 0;
    for (const double jump : jumps) {
        if (jump > 0 && (unit == 0 || jump < unit))
            unit = jump;
    }
    const auto flickers = std::ranges::count_if(jumps, [&](double jump) { return jump > 0 && jump < sameUnit * unit; });
    const double needed = std::max(leastFlickers, leastShare * static_cast<double>(jumps.size()));
    return static_cast<double>(flickers) >= needed ? unit / 2 : 0;
}

/// The ratio of Student's t to the normal deviate, at about the significance that a step needs.
double doubtFor(double degreesOfFreedom) {
    constexpr double squaredDeviate = 10;
    const double ratio = squaredDeviate / std::max(degreesOfFreedom, 2.0);
    return std::sqrt(std::expm1(ratio) / ratio);
}

/// The cost of drawing a night from a broad spread of outliers, at the rate at which this series has them.
double outlierCostFor(int outliers, int nights) {
    constexpr double breadth = 8; // 20 standard deviations, over the sqrt(2 pi) of the normal density
    constexpr double lowest = 9;
    constexpr double highest = 14;
    const double rate = (outliers + 0.5) / (nights + 10);
    return std::clamp(2 * std::log(breadth / rate), lowest, highest);
}

/// The root mean square of the residuals that are not outliers by its own measure.
double trimmedSigma(const std::vector<double>& residuals, double resolution) {
    constexpr double varianceKept = 0.973; // by normal noise that is cut at three standard deviations
    constexpr int refinements = 3;
    std::vector<double> sizes(residuals.size());
    std::ranges::transform(residuals, sizes.begin(), [](double residual) { return std::abs(residual); });
    double sigma = sigmaPerMedianDeviation * median(sizes);
    for (int pass = 0; pass < refinements; ++pass) {
        const double limit = outlierSigmas * std::max(sigma, resolution);
        double squares = 0;
        int count = 0;
        for (const double size : sizes) {
            if (size <= limit) {
                squares += size * size;
                ++count;
            }
        }
        sigma = std::sqrt(squares / (varianceKept * count));
    }
    return sigma;
}

struct Correlation {
    double estimate = 0;
    int nights = 0; ///< behind the estimate; none when the series has no noise to measure
};

/// Of residuals about a number of fitted levels, corrected for what the fitting took out.
Correlation lagOneCorrelation(std::span<const double> residuals, int fittedLevels) {
    const double squares = std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
    if (squares == 0)
        return {};
    const double raw = std::inner_product(residuals.begin() + 1, residuals.end(), residuals.begin(), 0.0) / squares;
    const auto nights = static_cast<int>(residuals.size());
    // The small-sample bias is -(1 + 3r) / n for one fitted mean, and about (1 + r) / n more for each further one.
    return {raw + (fittedLevels * (1 + raw) + 2 * raw) / nights, nights - fittedLevels};
}

Correlation measureSeries(DraftFit& draft) {
    std::vector<double> residuals;
    residuals.reserve(draft.levels.size());
    for (const Stretch& stretch : draft.stretches) {
        for (int i = stretch.begin; i < stretch.end; ++i)
            residuals.push_back(draft.levels[i] - stretch.levelAt(i));
    }
    const auto fitted = static_cast<int>(draft.stretches.size());
    const double freedom = std::max(draft.size() - fitted, 1);
    Noise& noise = draft.noise;
    noise.measured = trimmedSigma(residuals, draft.resolution) * std::sqrt(draft.size() / freedom);
    noise.doubt = doubtFor(freedom);
    noise.sigma = std::max(noise.measured, draft.resolution / noise.doubt);

    const double limit = outlierSigmas * noise.sigma;
    std::vector<double> outliers;
    for (double& residual : residuals) {
        if (std::abs(residual) > outlierSigmas * noise.ofNight())
            outliers.push_back(std::abs(residual));
        if (std::abs(residual) > limit)
            residual = 0;
    }
    noise.outlierCost = outlierCostFor(static_cast<int>(outliers.size()), draft.size());
    const bool twoLevels = static_cast<double>(outliers.size()) > secondLevelShare * draft.size();
    noise.swing = twoLevels ? median(std::move(outliers)) : 0;
    // Residuals below the resolution are the rounding of the fit, not the noise of the series.
    return noise.measured < draft.resolution / 4 ? Correlation{} : lagOneCorrelation(residuals, fitted);
}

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

/// Empirical Bayes: learns which autocorrelations occur in the lane, and gives each series its posterior mean. A few
/// correlated series among many independent ones keep their own value.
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

} // namespace

void guessNoise(DraftFit& draft) {
    std::vector<double> jumps;
    for (int i = 1; i < draft.size(); ++i)
        jumps.push_back(std::abs(draft.levels[i] - draft.levels[i - 1]));
    draft.resolution = std::max(finestNoise, roundingNoise(jumps));
    Noise& noise = draft.noise;
    noise.measured = jumps.empty() ? 0 : sigmaPerMedianDeviation * median(std::move(jumps)) / std::numbers::sqrt2;
    noise.sigma = std::max(noise.measured, draft.resolution);
    noise.outlierCost = outlierCostFor(0, draft.size());
}

void leaveOut(DraftFit& draft, std::span<const int> indices) {
    if (indices.empty())
        return;
    std::size_t kept = 0;
    for (int i = 0; i < draft.size(); ++i) {
        if (!std::ranges::binary_search(indices, i)) {
            draft.nights[kept] = draft.nights[i];
            draft.levels[kept++] = draft.levels[i];
        }
    }
    draft.nights.resize(kept);
    draft.levels.resize(kept);
    guessNoise(draft);
}

void measureNoise(std::span<DraftFit> drafts) {
    std::vector<Correlation> measured(drafts.size());
    forEachInParallel(drafts.size(), [&](std::size_t i) { measured[i] = measureSeries(drafts[i]); });
    const std::vector<double> pooled = poolCorrelations(measured);
    for (std::size_t i = 0; i < drafts.size(); ++i)
        drafts[i].noise.autocorrelation = pooled[i];
}

double robustLevel(std::span<const double> levels, double sigma) {
    constexpr int shortStretch = 20; // stages are too few to hold the median of a longer one
    // A median that is one of the values lies on a level even when the series has two.
    std::vector<double> sorted(levels.begin(), levels.end());
    const auto middle = sorted.begin() + std::ssize(sorted) / 2;
    std::ranges::nth_element(sorted, middle);
    double level = *middle;
    const auto supportOf = [&](double candidate) {
        return std::ranges::count_if(
            levels, [&](double value) { return std::abs(value - candidate) <= outlierSigmas * sigma; });
    };
    // In a short stretch it may be a stage of the step that led there, and then the best attended level is taken.
    if (std::ssize(levels) <= shortStretch && supportOf(level) < lastingNights) {
        const double commonest = std::ranges::max(levels, {}, supportOf);
        level = supportOf(commonest) >= lastingNights ? commonest : level;
    }
    for (int pass = 0; pass < 2; ++pass) {
        double sum = 0;
        int count = 0;
        for (const double value : levels) {
            if (std::abs(value - level) <= outlierSigmas * sigma) {
                sum += value - level;
                ++count;
            }
        }
        level += sum / std::max(count, 1);
    }
    return level;
}

} // namespace nightjar::detection

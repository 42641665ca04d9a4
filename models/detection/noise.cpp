#include "models/detection/noise.h"

#include "models/analysis/statistics.h"
#include "models/detection/autocorrelation.h"
#include "models/domain/parallel.h"

#include <numbers>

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

Correlation measureTrack(Track& track) {
    std::vector<double> residuals;
    residuals.reserve(track.levels.size());
    for (const Stretch& stretch : track.stretches) {
        for (int i = stretch.begin; i < stretch.end; ++i)
            residuals.push_back(track.levels[i] - stretch.levelAt(i));
    }
    const auto fitted = static_cast<int>(track.stretches.size());
    const double freedom = std::max(track.size() - fitted, 1);
    Noise& noise = track.noise;
    noise.measured = trimmedSigma(residuals, track.resolution) * std::sqrt(track.size() / freedom);
    noise.doubt = doubtFor(freedom);
    noise.sigma = std::max(noise.measured, track.resolution / noise.doubt);

    const double limit = outlierSigmas * noise.sigma;
    std::vector<double> outliers;
    for (double& residual : residuals) {
        if (std::abs(residual) > outlierSigmas * noise.ofNight())
            outliers.push_back(std::abs(residual));
        if (std::abs(residual) > limit)
            residual = 0;
    }
    noise.outlierCost = outlierCostFor(static_cast<int>(outliers.size()), track.size());
    const bool twoLevels = static_cast<double>(outliers.size()) > secondLevelShare * track.size();
    noise.swing = twoLevels ? median(std::move(outliers)) : 0;
    // Residuals below the resolution are the rounding of the fit, not the noise of the series.
    return noise.measured < track.resolution / 4 ? Correlation{} : lagOneCorrelation(residuals, fitted);
}

} // namespace

void guessNoise(Track& track) {
    std::vector<double> jumps;
    for (int i = 1; i < track.size(); ++i)
        jumps.push_back(std::abs(track.levels[i] - track.levels[i - 1]));
    track.resolution = std::max(finestNoise, roundingNoise(jumps));
    Noise& noise = track.noise;
    noise.measured = jumps.empty() ? 0 : sigmaPerMedianDeviation * median(std::move(jumps)) / std::numbers::sqrt2;
    noise.sigma = std::max(noise.measured, track.resolution);
    noise.outlierCost = outlierCostFor(0, track.size());
}

void measureNoise(std::span<Track> tracks) {
    std::vector<Correlation> measured(tracks.size());
    forEachInParallel(tracks.size(), [&](std::size_t i) { measured[i] = measureTrack(tracks[i]); });
    const std::vector<double> pooled = poolCorrelations(measured);
    for (std::size_t i = 0; i < tracks.size(); ++i)
        tracks[i].noise.autocorrelation = pooled[i];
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

#pragma once

#include "models/analysis/comparison.h"

// The one judge of whether two samples differ. Its users differ only in where their noise comes from.
namespace nightjar {

/// How much a series scatters about its fitted levels, in natural logarithms.
struct SeriesNoise {
    double sigma = 0;
    double autocorrelation = 0;
    int degreesOfFreedom = 0;
    double betweenRuns = 0; ///< what a whole side may be off by, however many values it has

    auto operator<=>(const SeriesNoise&) const = default;
};

/// Not robust, on purpose: a series with spikes or two levels does put a single night far off. Nothing when there are
/// too few nights to tell.
std::optional<SeriesNoise> noiseOf(std::span<const MetricSeries> series);

/// The scatter of two sides about their own means. Nothing without three values on each, all positive and finite.
std::optional<SeriesNoise> noiseOfRepeats(const std::vector<double>& before, const std::vector<double>& after);
/// The same for repetitions within one run on each side, which share that run's clocks, memory layout and neighbours.
std::optional<SeriesNoise> noiseOfSamples(const std::vector<double>& before, const std::vector<double>& after);

/// The size that Student's t exceeds, on either side, with this probability.
double criticalT(double twoSidedProbability, int degreesOfFreedom);

/// The difference between two groups of positive values, against their series' own noise.
class NoiseTest {
public:
    NoiseTest(const SeriesNoise& noise, const std::vector<double>& before, const std::vector<double>& after,
              Direction direction);

    /// Sets the row's judgement, interval and effect size. With `testCount` rows judged at once, each must clear a
    /// higher bar, or a few in every hundred would be called worse by chance.
    void judge(MetricComparison& row, int testCount) const;

private:
    SeriesNoise m_noise;
    double m_standardError;
    Direction m_direction;
};

/// Repeated runs of two sides, against their own scatter. They are the same only if the whole interval lies within 5%.
/// Nothing without three runs of each, or with a value that is not positive and finite.
std::optional<MetricComparison> compareRepeats(const std::vector<double>& before, const std::vector<double>& after,
                                               Direction better);

/// One run against earlier ones. It is worse or better only if it is far off: by over 10% and beyond their noise or,
/// where fewer than five cannot show that, by a factor of two. Nothing without positive, finite values.
std::optional<MetricComparison> compareWithUsual(const std::vector<double>& usual, double value, Direction better);

} // namespace nightjar

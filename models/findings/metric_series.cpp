#include "models/findings/metric_series.h"

#include "models/analysis/series.h"
#include "models/analysis/versions.h"
#include "models/domain/parallel.h"
#include "models/findings/fit_cache.h"

#include <QHash>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

/// A loss that differs every night has no bits to watch, but it still has a level.
bool isNoisySeries(const MetricSeries& series) {
    if (series.direction == Direction::Lower || series.direction == Direction::Higher)
        return true;
    constexpr std::size_t fewestToTell = 10;
    if (series.direction != Direction::Unchanged)
        return false;
    std::vector<double> sorted;
    std::ranges::unique_copy(series.values, std::back_inserter(sorted));
    std::ranges::sort(sorted);
    const std::size_t distinct = sorted.size() - std::ranges::unique(sorted).size();
    return distinct >= fewestToTell && 2 * distinct > series.values.size();
}

std::vector<detection::Night> nightsOf(const BuildList& ran) {
    std::vector<detection::Night> nights;
    Stack known;
    for (const Build* build : ran) {
        nights.push_back({daysSinceEpoch(build->generatedAt), !stackChanges(known, build->stack).empty()});
        for (const StackPart& part : stackParts()) {
            if (!(build->stack.*part.member).isEmpty())
                known.*part.member = build->stack.*part.member;
        }
    }
    return nights;
}

double sumSquaredResiduals(const MetricSeries& series) {
    double squares = 0;
    for (const detection::Segment& segment : series.fit.segments) {
        for (int i = segment.first; i <= segment.last; ++i)
            squares += std::pow(std::log(series.values[i] / levelAt(segment, i)), 2);
    }
    return squares;
}

} // namespace

bool isMeasurement(const Result& result) {
    const bool trialFailed = result.trials && result.trials->failed + result.trials->errored > 0;
    return result.ran() && !result.isWholeEntry() && !trialFailed && result.error.isEmpty();
}

bool definesSetup(const QString& metric, const MetricInfo& info) {
    // These two describe the set-up but are observed, so they can differ between like runs.
    return info.describesSetup && metric != "max_concurrent_requests" && metric != "rank";
}

void fitSeries(const BuildList& ran, std::vector<MetricSeries>& series, const QString& cacheFolder) {
    QHash<QString, int> cellNumbers;
    std::vector<MetricSeries*> noisy;
    for (MetricSeries& one : series) {
        if (!isNoisySeries(one))
            continue;
        cellNumbers.insert(one.cell, cellNumbers.value(one.cell, static_cast<int>(cellNumbers.size())));
        noisy.push_back(&one);
    }
    std::vector<detection::Observations> observations(noisy.size());
    forEachInParallel(noisy.size(), [&](std::size_t i) {
        observations[i] = {cellNumbers.value(noisy[i]->cell), placesAmong(ran, noisy[i]->builds), noisy[i]->values};
    });
    std::vector<detection::Fit> fits = fitLaneCached(nightsOf(ran), observations, cacheFolder);
    forEachInParallel(noisy.size(), [&](std::size_t i) {
        noisy[i]->fit = std::move(fits.at(i));
        noisy[i]->squaredResiduals = sumSquaredResiduals(*noisy[i]);
    });
}

double levelAt(const detection::Segment& segment, int index) {
    if (segment.startValue == segment.endValue || segment.first == segment.last)
        return segment.startValue;
    const double along = static_cast<double>(index - segment.first) / (segment.last - segment.first);
    const double ratio = segment.endValue / segment.startValue;
    return ratio > 0 && std::isfinite(ratio) ? segment.startValue * std::pow(ratio, along)
                                             : std::lerp(segment.startValue, segment.endValue, along);
}

} // namespace nightjar

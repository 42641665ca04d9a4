#include "tests/benchmarks/detection/real_noise.h"

#include "models/core/statistics.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <random>

namespace nightjar::synthetic {
namespace {

constexpr std::size_t windowBuilds = 90;

/// The median is of the ten values on each side and the value itself, or of as many of them as there are.
std::vector<double> lessRunningMedian(std::vector<double> levels) {
    constexpr std::ptrdiff_t reach = 10;
    std::vector<double> present;
    std::ranges::copy_if(levels, std::back_inserter(present), [](double level) { return !std::isnan(level); });
    std::ptrdiff_t place = 0;
    for (double& level : levels) {
        if (std::isnan(level))
            continue;
        level -= median({present.begin() + std::max<std::ptrdiff_t>(place - reach, 0),
                         present.begin() + std::min(place + reach + 1, std::ssize(present))});
        ++place;
    }
    return levels;
}

void addRealSeries(Lane& lane, std::span<const double> levels, std::span<const std::size_t> builds, double step,
                   std::mt19937_64& engine) {
    constexpr int fewestValues = 60;
    detection::Observations series{static_cast<int>(lane.series.size()), {}, {}};
    for (int night = 0; night < std::ssize(builds); ++night) {
        if (const double level = levels[builds[night]]; !std::isnan(level)) {
            series.nights.push_back(night);
            series.values.push_back(std::exp(level));
        }
    }
    const auto size = static_cast<int>(series.values.size());
    if (size < fewestValues)
        return;
    const int first = std::uniform_int_distribution(stepMargin, size - stepMargin)(engine);
    for (double& value : std::span(series.values).subspan(first))
        value *= series.cell % 2 == 0 ? 1 + step : 1 - step;
    lane.changeNights.push_back(step == 0 ? -1 : first);
    lane.series.push_back(std::move(series));
}

} // namespace

RealHistory readDataJs(std::istream& file, std::size_t begin, std::size_t end) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '='); // window.BENCHMARK_DATA =
    nlohmann::json document;
    file >> document;
    nlohmann::json builds = nlohmann::json::array();
    for (nlohmann::json& suite : document.at("entries")) {
        if (suite.size() > builds.size())
            builds = std::move(suite);
    }
    end = std::min(end, builds.size());
    if (end < begin + windowBuilds)
        throw std::runtime_error("a lane needs " + std::to_string(windowBuilds) + " builds, and there are fewer");
    std::map<std::string, std::vector<double>> byName;
    for (std::size_t build = begin; build < end; ++build) {
        for (const nlohmann::json& bench : builds.at(build).at("benches")) {
            if (const nlohmann::json& value = bench.at("value"); value.is_number() && value > 0) {
                auto& levels = byName.try_emplace(bench.at("name").get<std::string>(), end - begin, NAN).first->second;
                levels[build - begin] = std::log(value.get<double>());
            }
        }
    }
    RealHistory history;
    for (auto& [name, levels] : byName)
        history.push_back(std::move(levels));
    return history;
}

std::vector<Lane> makeRealLanes(const RealHistory& history, Flattening flattening, double step, std::uint64_t seed,
                                int lanes) {
    RealHistory noise = history;
    if (flattening == Flattening::Detrended)
        std::ranges::transform(history, noise.begin(), lessRunningMedian);
    const std::size_t spare = noise.empty() ? 0 : noise.front().size() - windowBuilds;
    std::mt19937_64 engine(seed);
    std::vector<Lane> made(lanes);
    for (std::size_t k = 0; k < made.size(); ++k) {
        std::vector<std::size_t> builds(windowBuilds);
        std::iota(builds.begin(), builds.end(), spare * k / std::max(lanes - 1, 1));
        // One order for all series, so that what hit a whole build still does.
        if (flattening == Flattening::Shuffled)
            std::ranges::shuffle(builds, engine);
        for (std::size_t night = 0; night < windowBuilds; ++night)
            made[k].nights.push_back({static_cast<double>(night), false});
        for (const std::vector<double>& levels : noise)
            addRealSeries(made[k], levels, builds, step, engine);
        if (made[k].series.empty())
            throw std::runtime_error("no benchmark has a value in enough of the builds");
    }
    return made;
}

} // namespace nightjar::synthetic

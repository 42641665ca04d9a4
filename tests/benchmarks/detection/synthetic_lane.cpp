#include "tests/benchmarks/detection/synthetic_lane.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace nightjar::synthetic {
namespace {

using Engine = std::mt19937_64;

int between(Engine& engine, int low, int high) {
    return std::uniform_int_distribution(low, high)(engine);
}

/// In standard deviations, or for the wide tails in units of the t distribution's scale.
std::vector<double> drawNoise(const Recipe& recipe, Engine& engine) {
    constexpr double correlation = 0.5;
    std::normal_distribution normal;
    std::student_t_distribution heavy(3.0);
    std::vector<double> noise(recipe.nights);
    double previous = normal(engine);
    for (double& value : noise) {
        if (recipe.noise == NoiseKind::HeavyTails)
            value = heavy(engine) / std::numbers::sqrt3;
        else if (recipe.noise == NoiseKind::WideHeavyTails)
            value = heavy(engine);
        else if (recipe.noise == NoiseKind::Autocorrelated)
            value = correlation * previous + std::sqrt(1 - correlation * correlation) * normal(engine);
        else
            value = normal(engine);
        previous = value;
    }
    return noise;
}

int drawChangeNight(const Recipe& recipe, Engine& engine) {
    switch (recipe.change) {
    case ChangeKind::ScatteredStep: return between(engine, stepMargin, recipe.nights - stepMargin);
    case ChangeKind::SharedStep: return sharedNight;
    case ChangeKind::Creep: return between(engine, 0, recipe.nights - recipe.creepNights);
    case ChangeKind::SecondLevel: return recipe.nights / 2;
    case ChangeKind::None: break;
    }
    return -1;
}

/// What multiplies all the metrics of a cell on a night, their noise apart.
double cellFactor(const Recipe& recipe, int cell, int changeNight, int night, Engine& engine) {
    constexpr double upperLevel = 1.3;
    std::uniform_real_distribution uniform;
    double factor = 1;
    if (changeNight >= 0 && night >= changeNight) {
        double done = std::min(1.0, (night - changeNight + 1.0) / std::max(recipe.creepNights, 1));
        if (recipe.stairs > 0)
            done = std::ceil(done * recipe.stairs) / recipe.stairs;
        if (recipe.change == ChangeKind::SecondLevel && uniform(engine) >= recipe.share)
            done = 0;
        factor += (cell % 2 == 0 ? done : -done) * recipe.size;
    }
    if (recipe.noise == NoiseKind::Spikes && uniform(engine) < recipe.spikeRate)
        factor *= std::lerp(1.1, 1.5, uniform(engine));
    if (recipe.noise == NoiseKind::TwoLevels && uniform(engine) < recipe.share)
        factor *= upperLevel;
    return factor;
}

void addCell(Lane& lane, const Recipe& recipe, int cell, const std::vector<double>& host, Engine& engine) {
    const int changeNight = cell % recipe.changedEvery == 0 ? drawChangeNight(recipe, engine) : -1;
    std::vector<double> factors = host;
    for (int night = 0; night < recipe.nights; ++night)
        factors[night] *= cellFactor(recipe, cell, changeNight, night, engine);
    const std::vector<double> shared = drawNoise(recipe, engine);
    for (int metric = 0; metric < recipe.metricsPerCell; ++metric) {
        const std::vector<double> own = drawNoise(recipe, engine);
        detection::Observations series{cell, {}, {}};
        for (int night = 0; night < recipe.nights; ++night) {
            const double noise =
                recipe.metricsPerCell == 1 ? own[night] : (own[night] + shared[night]) / std::numbers::sqrt2;
            series.nights.push_back(night);
            series.values.push_back(100 * factors[night] * std::exp(recipe.sigma * noise));
        }
        lane.series.push_back(std::move(series));
        lane.changeNights.push_back(changeNight);
    }
}

} // namespace

Lane makeLane(const Recipe& recipe, std::uint64_t seed) {
    Engine engine(seed);
    std::normal_distribution normal;
    Lane lane;
    std::vector<double> host;
    for (int night = 0; night < recipe.nights; ++night) {
        const bool stackChanged = night > 0 && recipe.stackEvery > 0 && (night - sharedNight) % recipe.stackEvery == 0;
        lane.nights.push_back({static_cast<double>(night), stackChanged});
        host.push_back(std::exp(recipe.hostNoise * normal(engine)));
    }
    // Near the ends, a slow night needs the least help from noise to look like a level.
    const int fromEnd = between(engine, 0, 3);
    host[seed % 2 == 0 ? fromEnd : recipe.nights - 1 - fromEnd] *= 1 + recipe.slowNight;
    for (int cell = 0; cell < recipe.series / recipe.metricsPerCell; ++cell)
        addCell(lane, recipe, cell, host, engine);
    return lane;
}

} // namespace nightjar::synthetic

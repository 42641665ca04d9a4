#include "models/experiments/bisection/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

namespace nightjar::search {
namespace {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

/// The variance of a step, in units of the noise's. It also keeps a step of under a tenth of the largest from counting.
constexpr double stepVariance = 36;
/// By the number of steps.
constexpr std::array stepCountPrior{0.5, 0.44, 0.05, 0.008, 0.002};

/// The machine's speed is a random walk, with this variance for each run in units of the noise's.
struct Drift {
    double variance;
    double prior;
};
constexpr std::array drifts{Drift{0, 0.7}, Drift{0.03, 0.15}, Drift{0.3, 0.1}, Drift{3, 0.05}};

/// The share of all places that each gap holds.
Vector gapShares(const Problem& problem, const std::vector<Tried>& tried) {
    Vector shares;
    for (std::size_t gap = 0; gap + 1 < tried.size(); ++gap)
        shares.push_back((tried[gap + 1].candidate - tried[gap].candidate) / (problem.count - 1.0));
    return shares;
}

/// How many times the usual variance each run has. A run is judged against those of its own candidate only, so that
/// no hypothesis can discount the runs that speak against it.
Vector runVariances(const Problem& problem, const Vector& values) {
    constexpr double farOff = 2.5;
    constexpr double medianDifferenceInSigmas = 0.954;
    std::map<int, Vector> byCandidate;
    Vector differences;
    for (std::size_t run = 0; run < values.size(); ++run) {
        Vector& own = byCandidate[problem.samples[run].candidate];
        for (std::size_t back = 1; back <= std::min<std::size_t>(own.size(), 3); ++back)
            differences.push_back(std::abs(values[run] - own[own.size() - back]));
        own.push_back(values[run]);
    }
    Vector variances(values.size(), 1);
    if (differences.empty())
        return variances;
    // A coarse clock gives mostly equal values, and a median of zero.
    const double mean = std::reduce(differences.begin(), differences.end()) / static_cast<double>(differences.size());
    const double sigma = std::max(middleOf(differences) / medianDifferenceInSigmas, mean / 3);
    for (std::size_t run = 0; run < values.size() && sigma > 0; ++run) {
        const Vector& own = byCandidate[problem.samples[run].candidate];
        const double distance = std::abs(values[run] - middleOf(own)) / (farOff * sigma);
        variances[run] = std::max(1.0, distance * distance);
    }
    return variances;
}

/// The inner products of each gap's column and, last, of the values, once the unknown level and its drift are taken
/// out. Only the upper triangle is filled.
struct Regression {
    Matrix products;
    double logWeight = 0;
};

Regression regress(const Matrix& rows, const Vector& variances, const Drift& drift) {
    const std::size_t width = rows.front().size();
    Regression regression{Matrix(width, Vector(width)), std::log(drift.prior)};
    // A Kalman filter, run on every column alike, turns them into independent surprises.
    Vector level = rows.front();
    double levelVariance = variances.front();
    Vector surprise(width);
    for (std::size_t run = 1; run < rows.size(); ++run) {
        levelVariance += drift.variance;
        const double variance = levelVariance + variances[run];
        const double gain = levelVariance / variance;
        for (std::size_t i = 0; i < width; ++i) {
            surprise[i] = rows[run][i] - level[i];
            level[i] += gain * surprise[i];
        }
        for (std::size_t i = 0; i < width; ++i) {
            for (std::size_t j = i; j < width; ++j)
                regression.products[i][j] += surprise[i] * surprise[j] / variance;
        }
        levelVariance *= 1 - gain;
        regression.logWeight -= std::log(variance) / 2;
    }
    for (std::size_t gap = 0; gap + 1 < width; ++gap)
        regression.products[gap][gap] += 1 / stepVariance;
    // So that values that are all equal leave something to take the logarithm of.
    regression.products.back().back() += 1e-24;
    return regression;
}

struct Hypothesis {
    std::array<std::size_t, stepCountPrior.size() - 1> gaps{};
    std::size_t steps = 0;
    std::size_t drift = 0;
    double logWeight = 0;
};

/// Lists the marginal likelihood of every set of gaps, with the steps' sizes and the noise integrated out.
struct Enumeration {
    Vector shares;
    double degrees = 0;
    std::size_t mostSteps = 0;
    std::vector<Hypothesis> hypotheses{};

    void add(Hypothesis hypothesis, double residual) {
        hypothesis.logWeight += std::log(stepCountPrior.at(hypothesis.steps)) - degrees / 2 * std::log(residual);
        hypotheses.push_back(hypothesis);
    }

    void extend(const Hypothesis& base, const Matrix& products, std::size_t firstGap) {
        const std::size_t last = shares.size();
        for (std::size_t gap = firstGap; gap < last; ++gap) {
            const Vector& pivot = products[gap];
            Hypothesis next = base;
            next.gaps.at(next.steps++) = gap;
            next.logWeight +=
                std::log(static_cast<double>(next.steps) * shares[gap] / std::sqrt(stepVariance * pivot[gap]));
            add(next, products[last][last] - pivot[last] * pivot[last] / pivot[gap]);
            if (next.steps == mostSteps)
                continue;
            Matrix rest = products;
            for (std::size_t i = gap + 1; i <= last; ++i) {
                for (std::size_t j = i; j <= last; ++j)
                    rest[i][j] -= pivot[i] * pivot[j] / pivot[gap];
            }
            extend(next, rest, gap + 1);
        }
    }
};

/// With a step in every gap.
void measureContrasts(Matrix products, double degrees, Evidence& evidence) {
    const std::size_t last = products.size() - 1;
    for (std::size_t i = 0; i <= last; ++i) {
        for (std::size_t j = 0; j < i; ++j)
            products[i][j] = products[j][i];
    }
    // Sweeping leaves the negated inverse, the coefficients in the last column, and the residual in the corner.
    for (std::size_t gap = 0; gap < last; ++gap) {
        const Vector pivot = products[gap];
        for (std::size_t i = 0; i <= last; ++i) {
            for (std::size_t j = 0; j <= last; ++j)
                products[i][j] -= pivot[i] * pivot[j] / pivot[gap];
        }
        for (std::size_t i = 0; i <= last; ++i)
            products[i][gap] = products[gap][i] = pivot[i] / pivot[gap];
        products[gap][gap] = -1 / pivot[gap];
    }
    const double noise = products[last][last] / degrees;
    double endsVariance = 0;
    for (std::size_t gap = 0; gap < last; ++gap) {
        evidence.contrasts.push_back({products[gap][last], std::sqrt(-products[gap][gap] * noise)});
        evidence.ends.size += products[gap][last];
        endsVariance -= std::reduce(products[gap].begin(), products[gap].end() - 1) * noise;
    }
    evidence.ends.error = std::sqrt(endsVariance);
}

struct Rate {
    double ofFailure;
    double prior;
};
// Most failures are certain, and most good commits never fail.
constexpr std::array goodRates{Rate{0.001, 0.9}, Rate{0.03, 0.05}, Rate{0.1, 0.03}, Rate{0.3, 0.02}};
constexpr std::array badRates{Rate{0.999, 0.4}, Rate{0.9, 0.08}, Rate{0.7, 0.1},  Rate{0.5, 0.12},
                              Rate{0.3, 0.12},  Rate{0.18, 0.1}, Rate{0.08, 0.08}};

struct Tally {
    double runs = 0;
    double failures = 0;

    void add(const Tried& tried) {
        runs += static_cast<double>(tried.values.size());
        failures += std::reduce(tried.values.begin(), tried.values.end());
    }
    double likelihood(const Rate& rate) const {
        return rate.prior * std::pow(rate.ofFailure, failures) * std::pow(1 - rate.ofFailure, runs - failures);
    }
};

} // namespace

double middleOf(std::vector<double> values) {
    std::ranges::sort(values);
    return std::midpoint(values[values.size() / 2], values[(values.size() - 1) / 2]);
}

std::vector<Tried> triedOf(const Problem& problem) {
    std::map<int, Vector> values;
    for (const Sample& sample : problem.samples)
        values[sample.candidate].push_back(sample.value);
    std::vector<Tried> tried;
    tried.reserve(values.size());
    for (auto& [candidate, own] : values)
        tried.push_back({candidate, std::move(own)});
    return tried;
}

Evidence weighNoisy(const Problem& problem, const std::vector<Tried>& tried) {
    Evidence evidence;
    evidence.isLogarithmic = std::ranges::all_of(problem.samples, [](const Sample& one) { return one.value > 0; });
    Vector values;
    Matrix rows;
    for (const Sample& sample : problem.samples) {
        values.push_back(evidence.isLogarithmic ? std::log(sample.value) : sample.value);
        Vector& row = rows.emplace_back();
        for (std::size_t gap = 0; gap + 1 < tried.size(); ++gap)
            row.push_back(sample.candidate > tried[gap].candidate ? 1 : 0);
        row.push_back(values.back());
    }
    const Vector variances = runVariances(problem, values);
    std::vector<Regression> regressions;
    regressions.reserve(drifts.size());
    for (const Drift& drift : drifts)
        regressions.push_back(regress(rows, variances, drift));

    const auto runs = static_cast<double>(rows.size());
    std::array<double, drifts.size()> driftWeights{};
    // More steps are looked for only while the most that were allowed are likely.
    constexpr double likely = 0.3;
    double ofMostSteps = 1;
    for (std::size_t most = 2; most < stepCountPrior.size() && ofMostSteps > likely; ++most) {
        Enumeration all{gapShares(problem, tried), runs - 1, most};
        for (std::size_t drift = 0; drift < drifts.size(); ++drift) {
            const Hypothesis none{.drift = drift, .logWeight = regressions[drift].logWeight};
            all.add(none, regressions[drift].products.back().back());
            all.extend(none, regressions[drift].products, 0);
        }
        const double best = std::ranges::max(all.hypotheses, {}, &Hypothesis::logWeight).logWeight;
        double total = 0;
        for (const Hypothesis& hypothesis : all.hypotheses)
            total += std::exp(hypothesis.logWeight - best);
        evidence.stepIn.assign(all.shares.size(), 0);
        evidence.noStep = ofMostSteps = 0;
        driftWeights.fill(0);
        for (const Hypothesis& hypothesis : all.hypotheses) {
            const double probability = std::exp(hypothesis.logWeight - best) / total;
            for (std::size_t step = 0; step < hypothesis.steps; ++step)
                evidence.stepIn[hypothesis.gaps.at(step)] += probability;
            evidence.noStep += hypothesis.steps == 0 ? probability : 0;
            ofMostSteps += hypothesis.steps == most ? probability : 0;
            driftWeights.at(hypothesis.drift) += probability;
        }
    }
    evidence.drift = 1 - driftWeights.front();
    const auto likeliest = static_cast<std::size_t>(std::ranges::max_element(driftWeights) - driftWeights.begin());
    measureContrasts(regressions[likeliest].products, std::max(1.0, runs - static_cast<double>(tried.size())),
                     evidence);
    return evidence;
}

Evidence weighFailures(const Problem& problem, const std::vector<Tried>& tried) {
    Tally all;
    for (const Tried& one : tried)
        all.add(one);
    Evidence evidence{.noStep = 0};
    for (const Rate& rate : goodRates)
        evidence.noStep += all.likelihood(rate) / 2;
    for (const Rate& rate : badRates)
        evidence.noStep += all.likelihood(rate) / 2;

    Tally before;
    for (const double share : gapShares(problem, tried)) {
        before.add(tried[evidence.stepIn.size()]);
        const Tally after{all.runs - before.runs, all.failures - before.failures};
        double weight = 0;
        for (const Rate& good : goodRates) {
            for (const Rate& bad : badRates)
                weight += bad.ofFailure > 2 * good.ofFailure ? before.likelihood(good) * after.likelihood(bad) : 0;
        }
        evidence.stepIn.push_back(share * weight);
    }
    const double total = std::reduce(evidence.stepIn.begin(), evidence.stepIn.end(), evidence.noStep);
    evidence.noStep /= total;
    for (double& probability : evidence.stepIn)
        probability /= total;
    return evidence;
}

} // namespace nightjar::search

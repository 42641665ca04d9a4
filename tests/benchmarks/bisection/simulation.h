#pragma once

#include "models/experiments/bisection/search.h"

#include <cmath>
#include <random>
#include <string>

// Seeded bisections of made-up commits, for the benchmark and for the tests that assert its bounds.
namespace nightjar::search {

struct Scenario {
    std::string name{};
    int steps = 1;
    double step = 0.05;
    double noise = 0.02;
    bool hasHeavyTails = false; ///< Student's t with three degrees of freedom, in place of normal noise
    double spikes = 0;          ///< the share of runs that take 10 to 50% longer
    double warming = 0;         ///< by how much the machine slows with each run
    double wander = 0;          ///< the standard deviation of its random walk, for each run
    double slope = 0;           ///< spread evenly over all commits
    double badFailures = 0;     ///< makes it a failure, at this rate
    double goodFailures = 0;
    int commits = 64;
};

struct Score {
    int searches = 0;
    int right = 0; ///< it named the planted culprits and no other, or none if there is none
    int wrong = 0; ///< it named an innocent commit
    int noDifference = 0;
    int runs = 0;
    int builds = 0;
};

class SimulatedRepository {
public:
    SimulatedRepository(const Scenario& scenario, unsigned seed) : m_scenario(scenario), m_random(seed) {
        while (std::ssize(culprits) < scenario.steps)
            culprits.insert(std::uniform_int_distribution(1, scenario.commits - 1)(m_random));
    }

    double run(int commit) {
        const Scenario& is = m_scenario;
        const auto steps = static_cast<double>(std::distance(culprits.begin(), culprits.upper_bound(commit)));
        if (is.badFailures > 0)
            return uniform() < (steps > 0 ? is.badFailures : is.goodFailures) ? 1 : 0;
        m_machine += is.warming + is.wander * std::normal_distribution()(m_random);
        const double noise =
            is.hasHeavyTails ? std::student_t_distribution(3.0)(m_random) : std::normal_distribution()(m_random);
        const double spike = uniform() < is.spikes ? 1.1 + 0.4 * uniform() : 1;
        return 10 * std::pow(1 + is.step, steps) * spike *
               std::exp(m_machine + is.noise * noise + is.slope * commit / is.commits);
    }

    std::set<int> culprits;

private:
    double uniform() { return std::uniform_real_distribution()(m_random); }

    Scenario m_scenario;
    std::mt19937 m_random;
    double m_machine = 0;
};

inline Score simulate(const Scenario& scenario, int searches, unsigned firstSeed = 1) {
    Score score{searches};
    for (int search = 0; search < searches; ++search) {
        SimulatedRepository repository(scenario, firstSeed + static_cast<unsigned>(search));
        Problem problem{scenario.commits, scenario.badFailures > 0 ? Signal::Failure : Signal::Noisy};
        std::set<int> built;
        State state;
        while ((state = assess(problem)).status == Status::Searching) {
            problem.samples.push_back({state.next, repository.run(state.next)});
            built.insert(state.next);
        }
        std::set<int> named;
        bool isWrong = false;
        for (const Culprit& culprit : state.culprits) {
            named.insert(culprit.firstBad);
            isWrong = isWrong || !repository.culprits.contains(culprit.firstBad);
        }
        score.right += named == repository.culprits ? 1 : 0;
        score.wrong += isWrong ? 1 : 0;
        score.noDifference += state.status == Status::NoDifference ? 1 : 0;
        score.runs += static_cast<int>(problem.samples.size());
        score.builds += static_cast<int>(built.size());
    }
    return score;
}

} // namespace nightjar::search

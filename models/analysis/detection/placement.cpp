#include "models/analysis/detection/stages.h"
#include "models/core/parallel.h"
#include "models/core/statistics.h"

#include <array>
#include <map>
#include <numeric>
#include <set>

namespace nightjar::detection {
namespace {

/// Chance beats this on one given night in about 1 series of 300. Each further night that is tried adds to it.
constexpr double singleNightPenalty = 8.5;
/// Nights of a series are not independent chances, since neighbouring steps fit almost alike. This many make one.
constexpr double nightsPerChance = 6;
/// Fewer cells than this are no evidence for the others.
constexpr double leastWitnesses = 3;

double penaltyAmong(double chances) {
    return singleNightPenalty + 2 * std::log(std::max(chances, 1.0));
}

std::vector<bool> suspectNights(std::span<const Night> nights, std::span<const DraftFit> drafts) {
    constexpr double leastShareOfCells = 0.2; // far more than the false steps that one slow night could line up
    std::set<int> cells;
    std::vector<std::set<int>> witnesses(nights.size());
    for (const DraftFit& draft : drafts) {
        cells.insert(draft.cell);
        for (const Stretch& stretch : draft.stretches) {
            if (stretch.stepsIn)
                witnesses[draft.nights[stretch.begin]].insert(draft.cell);
        }
    }
    const double needed = std::max(leastWitnesses, leastShareOfCells * static_cast<double>(cells.size()));
    std::vector<bool> suspect(nights.size());
    for (std::size_t night = 0; night < nights.size(); ++night)
        suspect[night] = nights[night].stackChanged || static_cast<double>(witnesses[night].size()) >= needed;
    return suspect;
}

/// A faint creep fits a step about as well. The odds between the two in the rest of the lane then decide, or else one
/// drifting host would be reported as steps on a dozen different nights.
double creepDiscount(std::span<const DraftFit> drafts, const std::vector<bool>& suspect) {
    constexpr double largestDiscount = 3; // any more, and true steps among creeps are called creeps too
    std::set<int> creeping;
    std::set<int> stepping;
    for (const DraftFit& draft : drafts) {
        for (const Stretch& stretch : draft.stretches) {
            if (creeps(draft, stretch))
                creeping.insert(draft.cell);
            if (stretch.stepsIn && !suspect[draft.nights[stretch.begin]])
                stepping.insert(draft.cell);
        }
    }
    const auto witnesses = static_cast<double>(creeping.size());
    if (witnesses < leastWitnesses)
        return 0;
    const double odds = witnesses / (static_cast<double>(stepping.size()) + 1);
    return std::clamp(2 * std::log(odds), 0.0, largestDiscount);
}

/// How many observations a step may move.
constexpr int placementReach = 12;
// The prior weight of a night, in units of another cell that steps on it.
constexpr double ordinaryNightWeight = 0.01;
constexpr double stackChangeWeight = 0.5; // shared among the stack changes within reach

/// Where one step may be. The vectors run over the observations from `first` that could begin the new level.
struct Placement {
    DraftFit* draft = nullptr;
    std::size_t stretch = 0;
    int first = 0;
    std::vector<double> likelihood;
    std::vector<double> belief;

    int count() const { return static_cast<int>(likelihood.size()); }
    int night(int k) const { return draft->nights[first + k]; }
};

void normalise(std::vector<double>& weights) {
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights)
        weight /= total;
}

Placement placementOf(DraftFit& draft, std::size_t stretch) {
    const Stretch& before = draft.stretches[stretch - 1];
    const Stretch& after = draft.stretches[stretch];
    // A stretch between two steps lends each of them only half of what it can spare.
    const auto spare = [&](const Stretch& side) {
        const int nights = side.size() - (side.begin == 0 ? openingNights : lastingNights);
        return std::clamp(side.begin == 0 || side.end == draft.size() ? nights : nights / 2, 0, placementReach);
    };
    Placement placement{&draft, stretch, after.begin - spare(before), {}, {}};
    const double unit = draft.noise.ofRun();
    double cost = 0;
    std::vector<double> costs{cost};
    for (int i = placement.first; i < after.begin + spare(after); ++i) {
        cost += draft.noise.cost((draft.levels[i] - before.to) / unit) -
                draft.noise.cost((draft.levels[i] - after.from) / unit);
        costs.push_back(cost);
    }
    for (const double least = std::ranges::min(costs); const double each : costs)
        placement.likelihood.push_back(std::exp((least - each) / 2));
    normalise(placement.likelihood);
    placement.belief = placement.likelihood;
    return placement;
}

/// The steps believed to fall on each night, by cell.
class Votes {
public:
    explicit Votes(std::span<const Night> nights) : m_nights(nights), m_cells(nights.size()) {}

    void add(const Placement& placement, double sign) {
        std::map<int, double>& own = m_byCell[placement.draft->cell];
        for (int k = 0; k < placement.count(); ++k) {
            double& votes = own[placement.night(k)];
            const double before = std::min(votes, 1.0); // a cell is one witness
            votes += sign * placement.belief[k];
            m_cells[placement.night(k)] += std::min(votes, 1.0) - before;
        }
    }

    /// How well the other steps of its cell predict a step that has voted, and how well they would by chance.
    std::pair<double, double> agreementOf(const Placement& placement) const {
        const std::map<int, double>& own = m_byCell.at(placement.draft->cell);
        double agreement = 0;
        for (int k = 0; k < placement.count(); ++k)
            agreement += placement.likelihood[k] * std::max(own.at(placement.night(k)) - placement.belief[k], 0.0);
        double steps = 0;
        for (const auto& [night, votes] : own)
            steps += votes;
        return {agreement, std::max(steps - 1, 0.0) / placement.draft->size()};
    }

    /// The prior of a step that has not voted itself.
    std::vector<double> priorOf(const Placement& placement, double ownCellWeight) const {
        const std::map<int, double>& own = m_byCell.at(placement.draft->cell);
        std::vector<double> prior(placement.count());
        std::vector<double> stack(placement.count());
        for (int k = 0; k < placement.count(); ++k) {
            // A step seen after missing nights may have happened on any of them.
            for (int night = placement.night(k - 1) + 1; night <= placement.night(k); ++night) {
                prior[k] += m_cells[night];
                stack[k] += m_nights[night].stackChanged ? 1 : 0;
            }
        }
        // Where steps are scattered over all nights, a few more on one of them are chance.
        const double scattered = std::max(median(prior), 0.0);
        const double chance = scattered + 2 * std::sqrt(scattered);
        const double stackChanges = std::max(std::accumulate(stack.begin(), stack.end(), 0.0), 1.0);
        for (int k = 0; k < placement.count(); ++k) {
            const double siblings = std::max(own.at(placement.night(k)), 0.0);
            prior[k] = (ordinaryNightWeight + scattered + std::max(prior[k] - chance, 0.0) +
                        stackChangeWeight * stack[k] / stackChanges) *
                       (1 + ownCellWeight * siblings);
        }
        return prior;
    }

private:
    std::span<const Night> m_nights;
    std::vector<double> m_cells;
    std::map<int, std::map<int, double>> m_byCell;
};

/// How much a step of another metric of the same cell multiplies the odds of its night. Metrics of a cell usually
/// move together, but the lane is asked whether they do here.
double learnOwnCellWeight(const std::vector<Placement>& placements, const Votes& votes) {
    constexpr std::array weights{300.0, 100.0, 30.0, 10.0, 3.0, 0.0};
    std::array logLikelihoods{-1.0, 0.0, 0.0, -1.0, -2.0, -3.0}; // the belief before any step is seen
    for (const Placement& placement : placements) {
        const auto [agreement, chance] = votes.agreementOf(placement);
        for (std::size_t k = 0; k < weights.size(); ++k)
            logLikelihoods[k] += std::log((1 + weights[k] * agreement) / (1 + weights[k] * chance));
    }
    return weights[std::ranges::max_element(logLikelihoods) - logLikelihoods.begin()];
}

/// The night most likely to be within two of the truth, with some credit for being exact.
int choose(const std::vector<double>& belief) {
    constexpr int tolerance = 2;
    constexpr double exactCredit = 0.3;
    const auto count = static_cast<int>(belief.size());
    std::vector<double> scores(belief.size());
    for (int k = 0; k < count; ++k) {
        scores[k] = std::accumulate(belief.begin() + std::max(0, k - tolerance),
                                    belief.begin() + std::min(count, k + tolerance + 1), exactCredit * belief[k]);
    }
    return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

/// A night that is far from both levels costs the same on either side of a step, and the lane can outvote any one
/// night. Yet the night before a step is taken for the last good one, so it must not have left the old level already.
/// Nor does a step begin with a spike the other way.
int onsetNear(const DraftFit& draft, const Stretch& before, const Stretch& after, int begin) {
    const double side = after.from > before.to ? 1 : -1;
    const double limit = outlierSigmas * draft.noise.ofNight();
    const auto progress = [&](int i) { return side * (draft.levels[i] - before.levelAt(std::min(i, before.end - 1))); };
    // The step before may have moved into the nights from which this one was chosen.
    const int earliest = std::min(before.begin + (before.slopes() ? lastingNights : 1), before.end);
    begin = std::max(begin, earliest);
    while (after.end - begin > lastingNights && progress(begin) < -limit)
        ++begin;
    while (begin > earliest && progress(begin - 1) > limit)
        --begin;
    return begin;
}

/// Fixes a step's night, so that the steps placed after it can follow it.
void settle(Placement& placement) {
    Stretch& before = placement.draft->stretches[placement.stretch - 1];
    Stretch& after = placement.draft->stretches[placement.stretch];
    const int begin = onsetNear(*placement.draft, before, after, placement.first + choose(placement.belief));
    before.end = after.begin = begin;
    for (int k = 0; k < placement.count(); ++k)
        placement.belief[k] = placement.first + k == begin ? 1 : 0;
}

} // namespace

void setPenalties(std::span<const Night> nights, std::span<DraftFit> drafts) {
    constexpr int shortestHistory = 60; // a young series is looked at again every night, so it gets no discount
    const std::vector<bool> suspect = suspectNights(nights, drafts);
    const double discountOnCreeps = creepDiscount(drafts, suspect);
    std::vector<int> suspectsSoFar(suspect.begin(), suspect.end());
    std::partial_sum(suspectsSoFar.begin(), suspectsSoFar.end(), suspectsSoFar.begin());
    forEachInParallel(drafts.size(), [&](std::size_t index) {
        DraftFit& draft = drafts[index];
        std::vector<int> favoured;
        for (int i = 1; i < draft.size(); ++i) {
            if (suspectsSoFar[draft.nights[i]] > suspectsSoFar[draft.nights[i - 1]])
                favoured.push_back(i);
        }
        draft.penalty = penaltyAmong(std::max(draft.size(), shortestHistory) / nightsPerChance);
        const double creepPenalty = draft.penalty - discountOnCreeps;
        std::vector<double> penalties(draft.levels.size(), draft.penalty);
        // The favoured nights share one allowance of false alarms, however many they are.
        const double discounted = std::min(draft.penalty, penaltyAmong(static_cast<double>(favoured.size())));
        for (const int i : favoured)
            penalties[i] = discounted;
        draft.penaltiesChanged = creepPenalty != draft.creepPenalty || penalties != draft.penalties;
        draft.creepPenalty = creepPenalty;
        draft.penalties = std::move(penalties);
    });
}

void placeSteps(std::span<const Night> nights, std::span<DraftFit> drafts) {
    constexpr int votingRounds = 4;
    std::vector<Placement> placements;
    Votes votes(nights);
    for (DraftFit& draft : drafts) {
        for (std::size_t k = 1; k < draft.stretches.size(); ++k) {
            if (draft.stretches[k].stepsIn)
                votes.add(placements.emplace_back(placementOf(draft, k)), 1);
        }
    }
    const double ownCellWeight = learnOwnCellWeight(placements, votes);
    for (int round = 1; round <= votingRounds; ++round) {
        for (Placement& placement : placements) {
            votes.add(placement, -1);
            std::ranges::transform(placement.likelihood, votes.priorOf(placement, ownCellWeight),
                                   placement.belief.begin(), std::multiplies{});
            normalise(placement.belief);
            if (round == votingRounds)
                settle(placement);
            votes.add(placement, 1);
        }
    }
}

} // namespace nightjar::detection

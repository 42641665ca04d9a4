#include "models/experiments/bisection/search.h"

#include "models/experiments/bisection/evidence.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nightjar::search {
namespace {

constexpr double sureEnough = 0.995;
constexpr double worthConfirming = 0.85;
/// The search starts, and goes on, only while it is less likely than this that there is no step.
constexpr double noStepDoubt = 0.05;
/// Standard errors by which a culprit's own runs must differ from those of the candidate before it.
constexpr double clearContrast = 3;
constexpr std::size_t fewestRuns = 3;
constexpr std::size_t mostRunsOfAnEnd = 30;
constexpr std::size_t mostCulprits = 4;

bool isSameValue(double first, double second) {
    return first == second || (std::isnan(first) && std::isnan(second));
}

bool repeatsItself(const Tried& tried) {
    return std::ranges::all_of(tried.values, [&](double value) { return isSameValue(value, tried.values.front()); });
}

double meanOf(const Tried& tried) {
    return std::reduce(tried.values.begin(), tried.values.end()) / static_cast<double>(tried.values.size());
}

class Assessor {
public:
    explicit Assessor(const Problem& problem)
        : m_problem(problem), m_tried(triedOf(problem)), m_signal(problem.signal) {}

    State assess() {
        const int bad = m_problem.count - 1;
        if (m_problem.skipped.contains(0) || m_problem.skipped.contains(bad))
            return ended(Status::EndSkipped);
        if (std::min(runsOf(0), runsOf(bad)) < fewest())
            return runEither(0, bad);
        if (m_signal == Signal::Exact && !std::ranges::all_of(m_tried, repeatsItself))
            m_signal = areAllFinite() ? Signal::Noisy : Signal::Hash;
        if (m_signal == Signal::Hash && !std::ranges::all_of(m_tried, repeatsItself))
            return ended(Status::DoesNotRepeat);
        const std::optional<State> ofEnds = m_signal == Signal::Noisy     ? weighNoisyEnds()
                                            : m_signal == Signal::Failure ? weighFailingEnds()
                                                                          : weighExactEnds();
        return ofEnds ? *ofEnds : narrow();
    }

private:
    std::size_t fewest() const { return m_signal == Signal::Failure ? 2 : fewestRuns; }

    bool areAllFinite() const {
        return std::ranges::all_of(m_problem.samples, [](const Sample& one) { return std::isfinite(one.value); });
    }

    std::size_t runsOf(int candidate) const {
        const auto found = std::ranges::find(m_tried, candidate, &Tried::candidate);
        return found == m_tried.end() ? 0 : found->values.size();
    }

    State ended(Status status) {
        m_state.status = status;
        return m_state;
    }

    State run(int candidate) {
        m_state.next = candidate;
        return m_state;
    }

    int lastRun() const { return m_problem.samples.empty() ? -1 : m_problem.samples.back().candidate; }

    /// Runs of one candidate cannot tell its level from the machine's, so they alternate with another's.
    bool isInARut() const {
        const std::vector<Sample>& samples = m_problem.samples;
        return m_signal == Signal::Noisy && samples.size() > 1 &&
               (m_evidence.drift > 0.5 || samples[samples.size() - 2].candidate == lastRun());
    }

    /// A, B, B, A, so that drift favours neither.
    State runEither(int first, int second) {
        const std::size_t runs = runsOf(first);
        if (const int last = lastRun(); isInARut() && (last == first || last == second))
            return run(last == first ? second : first);
        if (runs != runsOf(second))
            return run(runs < runsOf(second) ? first : second);
        return run(runs % 2 == 0 ? first : second);
    }

    // Each of these three gives nothing if the ends differ.
    std::optional<State> weighExactEnds() {
        if (isSameValue(m_tried.front().values.front(), m_tried.back().values.front()))
            return ended(Status::NoDifference);
        for (std::size_t gap = 0; gap + 1 < m_tried.size(); ++gap)
            m_evidence.stepIn.push_back(isSameValue(m_tried[gap].values[0], m_tried[gap + 1].values[0]) ? 0 : 1);
        return std::nullopt;
    }

    std::optional<State> weighFailingEnds() {
        const Tried& good = m_tried.front();
        const Tried& bad = m_tried.back();
        m_evidence = weighFailures(m_problem, m_tried);
        if (m_evidence.noStep < noStepDoubt && meanOf(bad) > 0)
            return std::nullopt;
        constexpr std::size_t runsOfAFailingEnd = 4;
        if (good.values.size() >= (meanOf(good) == 1 ? runsOfAFailingEnd : 2 * mostRunsOfAnEnd))
            return ended(meanOf(good) > 0 ? Status::GoodEndFails : Status::TooNoisy);
        // While nothing has failed, more runs of the good end show nothing.
        if (meanOf(good) == 0 && meanOf(bad) == 0)
            return bad.values.size() < mostRunsOfAnEnd ? run(bad.candidate) : ended(Status::NoDifference);
        return runEither(good.candidate, bad.candidate);
    }

    std::optional<State> weighNoisyEnds() {
        constexpr double usualChange = 0.025;
        constexpr double largeChange = 0.1;
        constexpr std::size_t runsToCallItTheSame = 8;
        m_evidence = weighNoisy(m_problem, m_tried);
        const double level = m_evidence.isLogarithmic ? 1 : std::max(std::abs(meanOf(m_tried.front())), 1e-300);
        const double change = m_evidence.ends.size / level;
        m_state.change = m_evidence.isLogarithmic ? std::expm1(change) : change;
        m_state.margin = 2 * m_evidence.ends.error / level;

        // How far the change may reach in the direction that is looked for.
        const double expected = m_problem.expectedChange.value_or(0);
        const double toward = expected != 0 ? std::copysign(1.0, expected) * m_state.change : std::abs(m_state.change);
        const double reach = toward + m_state.margin;
        const bool isAnotherChange = expected != 0 && (toward < 0 || reach < std::abs(expected) / 4);
        if (m_evidence.noStep < noStepDoubt && !isAnotherChange)
            return std::nullopt;

        const std::size_t runs = std::min(m_tried.front().values.size(), m_tried.back().values.size());
        const bool rulesItOut = reach < (expected != 0 ? 0.75 * std::abs(expected) : usualChange);
        const bool leansToIt = toward > 0.75 * m_state.margin && !isAnotherChange;
        if (runs >= runsToCallItTheSame && rulesItOut && !leansToIt)
            return ended(Status::NoDifference);
        if (runs < mostRunsOfAnEnd)
            return runEither(0, m_problem.count - 1);
        const bool seemsTheSame = expected == 0 && toward < m_state.margin && reach < largeChange;
        return ended(rulesItOut || seemsTheSame ? Status::NoDifference : Status::TooNoisy);
    }

    bool isClosed(std::size_t gap) const {
        for (int between = m_tried[gap].candidate + 1; between < m_tried[gap + 1].candidate; ++between) {
            if (!m_problem.skipped.contains(between))
                return false;
        }
        return true;
    }

    /// Many small changes also make a slope, which the model of steps would pin on some candidate or other.
    bool isConfirmed(std::size_t gap) const {
        if (std::min(m_tried[gap].values.size(), m_tried[gap + 1].values.size()) < fewest())
            return false;
        return m_signal != Signal::Noisy ||
               std::abs(m_evidence.contrasts[gap].size) >= clearContrast * m_evidence.contrasts[gap].error;
    }

    Culprit culpritAt(std::size_t gap) const {
        const auto levelOf = [&](const Tried& tried) {
            return m_signal == Signal::Failure ? meanOf(tried)
                   : m_signal == Signal::Noisy ? middleOf(tried.values)
                                               : tried.values.front();
        };
        return {m_tried[gap].candidate, m_tried[gap + 1].candidate, levelOf(m_tried[gap]), levelOf(m_tried[gap + 1]),
                std::min(1.0, m_evidence.stepIn[gap])};
    }

    State narrow() {
        m_state.endsDiffer = true;
        std::optional<std::size_t> unconfirmed;
        // For each candidate, the probability that a step which is still open lies just before it.
        std::vector<double> open(static_cast<std::size_t>(m_problem.count));
        for (std::size_t gap = 0; gap < m_evidence.stepIn.size(); ++gap) {
            const int from = m_tried[gap].candidate;
            const int to = m_tried[gap + 1].candidate;
            const bool isLocated = m_evidence.stepIn[gap] >= worthConfirming && isClosed(gap);
            if (isLocated && m_evidence.stepIn[gap] >= sureEnough && isConfirmed(gap)) {
                // A step the other way is no cause of what the ends show.
                if (m_signal != Signal::Noisy || m_evidence.contrasts[gap].size * m_evidence.ends.size > 0)
                    m_state.culprits.push_back(culpritAt(gap));
                continue;
            }
            unconfirmed = isLocated && !unconfirmed ? gap : unconfirmed;
            std::fill(open.begin() + from + 1, open.begin() + to + 1, m_evidence.stepIn[gap] / (to - from));
        }

        // A faint hint of a further step is followed up at first, but not for ever.
        const double worthPursuing = std::max(0.06, (static_cast<double>(m_problem.samples.size()) - 50) / 200);
        const double openSteps = std::reduce(open.begin(), open.end());
        if (!m_state.culprits.empty() && openSteps < worthPursuing)
            return ended(Status::Found);
        m_state.suspects = fewestThatHold(open, 0.99 * openSteps);
        m_state.likeliest = fewestThatHold(open, 0.9 * std::min(openSteps, std::max(1.0, std::round(openSteps))));
        const std::size_t mostRuns = m_signal == Signal::Failure ? 400 : 200;
        if (m_problem.samples.size() >= mostRuns || m_state.culprits.size() >= mostCulprits)
            return ended(m_state.culprits.empty() ? Status::NoSingleStep : Status::Found);
        if (unconfirmed)
            return runEither(m_tried[*unconfirmed].candidate, m_tried[*unconfirmed + 1].candidate);
        return run(mostTelling(open, std::min(openSteps, 1.0)));
    }

    static std::vector<int> fewestThatHold(const std::vector<double>& open, double steps) {
        std::vector<int> candidates;
        std::vector<int> order(open.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](int i) { return open[static_cast<std::size_t>(i)]; });
        double covered = 0;
        double least = 0;
        for (const int candidate : order) {
            const double probability = open[static_cast<std::size_t>(candidate)];
            if (probability <= 0 || (covered >= steps && probability < least))
                break;
            covered += probability;
            least = probability;
            candidates.push_back(candidate);
        }
        std::ranges::sort(candidates);
        return candidates;
    }

    /// The candidate that is as likely to lie after the first open step as before it.
    int mostTelling(const std::vector<double>& open, double ofFirstStep) const {
        // One that is built already is worth a somewhat less even split.
        constexpr double builtBonus = 0.12;
        std::vector<double> after(open.size());
        std::partial_sum(open.begin(), open.end(), after.begin());
        const auto excess = [&](int candidate) {
            return after[static_cast<std::size_t>(candidate)] / ofFirstStep - 0.5;
        };
        const bool isCertain = m_signal == Signal::Exact || m_signal == Signal::Hash;
        int best = 0;
        double bestCost = HUGE_VAL;
        for (int candidate = 0; candidate < m_problem.count; ++candidate) {
            const std::size_t runs = runsOf(candidate);
            const bool staysInRut = isInARut() && (excess(candidate) < 0) == (excess(lastRun()) < 0);
            if (m_problem.skipped.contains(candidate) || staysInRut || (isCertain && runs > 0))
                continue;
            const double cost = std::abs(excess(candidate));
            const double discounted = runs > 0 && cost < 0.4 ? cost - builtBonus : cost;
            if (discounted < bestCost) {
                bestCost = discounted;
                best = candidate;
            }
        }
        return best;
    }

    const Problem& m_problem;
    std::vector<Tried> m_tried;
    Signal m_signal;
    Evidence m_evidence;
    State m_state;
};

} // namespace

State assess(const Problem& problem) {
    return Assessor(problem).assess();
}

} // namespace nightjar::search

#include "tests/benchmarks/bisection/simulation.h"

#include <gmock/gmock.h>

#include <functional>

namespace nightjar::search {
namespace {

State searched(Problem& problem, const std::function<double(int)>& run) {
    State state;
    while ((state = assess(problem)).status == Status::Searching)
        problem.samples.push_back({state.next, run(state.next)});
    return state;
}

auto isBetween(int lastGood, int firstBad) {
    return testing::AllOf(testing::Field(&Culprit::lastGood, lastGood), testing::Field(&Culprit::firstBad, firstBad));
}

} // namespace

TEST(Search, FindsAFivePercentStepInTwoPercentNoise) {
    const Score score = simulate({}, 200);
    EXPECT_GE(score.right, 0.97 * score.searches);
    EXPECT_LE(score.runs, 45 * score.searches);
}

TEST(Search, NamesNobodyWithoutAStep) {
    for (const Scenario& scenario : {Scenario{.steps = 0}, Scenario{.steps = 0, .hasHeavyTails = true},
                                     Scenario{.steps = 0, .warming = 0.003}, Scenario{.steps = 0, .wander = 0.01}}) {
        const Score score = simulate(scenario, 100);
        EXPECT_LE(score.wrong, 1);
        EXPECT_GE(score.noDifference, 90);
    }
}

TEST(Search, FindsAFailureThatComesOnlyNowAndThen) {
    EXPECT_GE(simulate({.badFailures = 0.3}, 50).right, 48);
    EXPECT_EQ(simulate({.steps = 0, .badFailures = 0.3, .goodFailures = 0.3}, 50).wrong, 0);
}

TEST(Search, FindsACleanStepAtEveryPlace) {
    for (const Signal signal : {Signal::Noisy, Signal::Exact, Signal::Hash, Signal::Failure}) {
        for (int culprit = 1; culprit < 12; ++culprit) {
            Problem problem{12, signal};
            const State state = searched(problem, [&](int commit) { return commit >= culprit ? 1.0 : 0.0; });
            EXPECT_THAT(state.culprits, testing::ElementsAre(isBetween(culprit - 1, culprit)));
            EXPECT_LE(problem.samples.size(), 24U);
        }
    }
}

TEST(Search, TellsTwoStepsApartAndLeavesAGainOut) {
    Problem problem{64};
    const State state = searched(problem, [](int commit) {
        return 10 + (commit >= 9 ? 2 : 0) - (commit >= 30 ? 1 : 0) + (commit >= 50 ? 3 : 0);
    });
    EXPECT_THAT(state.culprits, testing::ElementsAre(isBetween(8, 9), isBetween(49, 50)));
}

TEST(Search, ShowsTheLikeliestPlacesAsItNarrows) {
    SimulatedRepository repository({.step = 0.2}, 1);
    Problem problem{64};
    while (problem.samples.size() < 11) {
        const int next = assess(problem).next;
        problem.samples.push_back({next, repository.run(next)});
    }
    EXPECT_THAT(assess(problem).likeliest,
                testing::AllOf(testing::Contains(*repository.culprits.begin()), testing::SizeIs(testing::Le(8U))));
}

TEST(Search, SpansWhatIsSkipped) {
    Problem problem{.count = 30, .skipped = {3, 14, 15, 16}};
    EXPECT_THAT(searched(problem, [](int commit) { return commit >= 15 ? 12 : 10; }).culprits,
                testing::ElementsAre(isBetween(13, 17)));
    EXPECT_EQ(assess({.count = 30, .skipped = {29}}).status, Status::EndSkipped);
}

TEST(Search, TakesNoOtherChangeForTheExpectedOne) {
    for (const double after : {8.0, 10.1}) {
        Problem problem{.count = 20, .expectedChange = 0.2};
        EXPECT_EQ(searched(problem, [&](int commit) { return commit >= 5 ? after : 10; }).status, Status::NoDifference);
    }
}

TEST(Search, SaysWhyItCannotSearch) {
    Problem broken{20, Signal::Failure};
    EXPECT_EQ(searched(broken, [](int) { return 1; }).status, Status::GoodEndFails);
    Problem unsteady{20, Signal::Hash};
    EXPECT_EQ(searched(unsteady, [hash = 0](int) mutable { return ++hash; }).status, Status::DoesNotRepeat);
    EXPECT_EQ(simulate({.steps = 0, .slope = 0.1}, 3).wrong, 0);
}

} // namespace nightjar::search

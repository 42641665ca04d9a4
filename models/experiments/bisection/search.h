#pragma once

#include <optional>
#include <set>
#include <vector>

// The strategy of a bisection, over candidates that are only numbers. It runs nothing and keeps no state, so the same
// samples always lead to the same next step.
namespace nightjar::search {

enum class Signal {
    Noisy,   ///< a time or a rate
    Exact,   ///< any difference counts, as long as each candidate repeats its own value; if not, it is taken as noisy
    Hash,    ///< the same, but the distance between two values means nothing
    Failure, ///< 1 for a run that failed and 0 for one that passed; it may fail only now and then
};

struct Sample {
    int candidate = 0;
    double value = 0;
};

struct Problem {
    int count = 2; ///< 0 is said to be good, and the last one bad
    Signal signal = Signal::Noisy;
    std::vector<Sample> samples{};          ///< in the order in which they were taken
    std::set<int> skipped{};                ///< they cannot be tried, and have no samples
    std::optional<double> expectedChange{}; ///< from the good end to the bad one, as a fraction
};

/// Every candidate between the two is skipped.
struct Culprit {
    int lastGood = 0;
    int firstBad = 0;
    double before = 0; ///< for a failure, the share of runs that failed
    double after = 0;
    double confidence = 0;
};

enum class Status {
    Searching,
    Found,
    NoDifference,
    EndSkipped,
    GoodEndFails,
    DoesNotRepeat, ///< a hash
    TooNoisy,      ///< the ends can be neither told apart nor called the same
    NoSingleStep,  ///< they differ, but no candidate stands out
};

struct State {
    Status status = Status::Searching;
    int next = 0;                    ///< the candidate to run, while searching
    std::vector<Culprit> culprits{}; ///< those that are settled
    std::vector<int> suspects{};     ///< where a step that is not settled may still lie
    std::vector<int> likeliest{};    ///< the same, without the faint chance of a further step anywhere
    bool endsDiffer = false;
    double change = 0; ///< between the ends of a noisy signal, as a fraction
    double margin = 0; ///< of that, at 95%
};

State assess(const Problem& problem);

} // namespace nightjar::search

#pragma once

#include "runner/base/vocabulary.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace nightjar::runner {

/// Whose kernel a case is about.
enum class Subject { ours, vendor, user };
enum class Expectation { equal, differ, either };
/// `observed` is for controls and for the vendor's library, and is never a failure.
enum class CaseOutcome { pass, fail, observed, inconclusive };

constexpr auto names_of(Subject) {
    return std::to_array<std::string_view>({"ours", "vendor", "user"});
}
constexpr auto names_of(Expectation) {
    return std::to_array<std::string_view>({"equal", "differ", "either"});
}
constexpr auto names_of(CaseOutcome) {
    return std::to_array<std::string_view>({"pass", "fail", "observed", "inconclusive"});
}

/// Keys with their texts, in the order in which they are shown.
using Labels = std::vector<std::pair<std::string, std::string>>;

/// One comparison of a kernel check.
struct Case {
    std::string name{}; ///< Short, unique in its section, and the same in every run.
    Subject subject = Subject::ours;
    Expectation expect = Expectation::equal;
    CaseOutcome outcome = CaseOutcome::inconclusive;
    std::string detail{};                    ///< One sentence.
    Labels axes{};                           ///< Its place in a matrix. The cases of a section have the same keys.
    std::map<std::string, double> metrics{}; ///< `time_ms`; `relative_error`, which is relative L2 against FP64.
    Labels launch{};                         ///< The launch configurations.
    std::string diagnosis_json{};            ///< Empty if there is none. Text, as the supervisor only passes it on.
};

struct Section {
    std::string title{};
    std::string note{}; ///< A sentence or two that explain the terms.
    std::vector<Case> cases{};
};

/// A check's last message.
struct Conclusion {
    std::string reason_to_pass{};
    std::size_t case_count = 0; ///< So that a case which was lost on the way is missed.
};

} // namespace nightjar::runner

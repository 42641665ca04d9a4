#pragma once

#include "runner/backends/backend.h"
#include "tests/runner/support/runner_process.h"

#include <gmock/gmock.h>

namespace nightjar::runner {

/// `check` at small scale on the linked backend, writing report.json.
inline Arguments small_check(const std::string& name, const Arguments& more = {}) {
    Arguments arguments{"check", name,         "--scale", "small", "--backend", std::string(name_of(linked_backend())),
                        "--out", "report.json"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
}

inline nlohmann::json artifact_of(const Arguments& arguments, int exit_code) {
    RunnerProcess runner(arguments);
    EXPECT_EQ(runner.exit_code(), exit_code) << runner.log();
    EXPECT_TRUE(has_no_children());
    return runner.report();
}

inline nlohmann::json cases_in(const nlohmann::json& artifact, const std::string& title) {
    for (const auto& section : artifact.at("sections")) {
        if (section.at("title") == title)
            return section.at("cases");
    }
    ADD_FAILURE() << "no section " << title;
    return nlohmann::json::array();
}

inline std::vector<nlohmann::json> failed_cases(const nlohmann::json& artifact) {
    std::vector<nlohmann::json> failed;
    for (const auto& section : artifact.at("sections")) {
        for (const auto& one : section.at("cases")) {
            if (one.at("outcome") == "fail")
                failed.push_back(one);
        }
    }
    return failed;
}

} // namespace nightjar::runner

#include "runner/report/run_result.h"

#include "runner/base/statistics.h"

#include <algorithm>

namespace nightjar::runner {

Verdict CellResult::verdict() const {
    if (skipped)
        return Verdict::skip;
    return !failure && !trials.empty() && std::ranges::all_of(trials, &Trial::passed) ? Verdict::pass : Verdict::fail;
}

std::optional<Fault> CellResult::fault() const {
    for (const Trial& trial : trials) {
        if (const auto failed = std::ranges::find(trial.checks, false, &Check::passed); failed != trial.checks.end())
            return failed->fault;
    }
    return failure ? std::optional(failure->fault) : std::nullopt;
}

std::vector<std::string> CellResult::reasons() const {
    std::vector<std::string> sentences;
    for (const Check& check : checks()) {
        if (!check.passed)
            sentences.push_back(check.detail);
    }
    if (failure)
        sentences.push_back(failure->message);
    return sentences;
}

std::vector<Check> CellResult::checks() const {
    std::vector<Check> merged;
    for (const Trial& trial : trials) {
        for (const Check& check : trial.checks) {
            const auto known = std::ranges::find(merged, check.name, &Check::name);
            if (known == merged.end())
                merged.push_back(check);
            else if (known->passed)
                *known = check;
        }
    }
    return merged;
}

int CellResult::passed_count() const {
    return static_cast<int>(std::ranges::count_if(trials, &Trial::passed));
}

double CellResult::mean_step_time_ms() const {
    std::vector<double> times(trials.size());
    std::ranges::transform(trials, times.begin(), &Trial::mean_step_time_ms);
    return times.empty() ? 0 : mean_of(times);
}

std::optional<Spread> CellResult::step_time_spread_ms() const {
    if (trials.size() < 2)
        return std::nullopt;
    std::vector<double> times(trials.size());
    std::ranges::transform(trials, times.begin(), &Trial::mean_step_time_ms);
    return Spread{percentile_of(times, 0), percentile_of(times, 50), percentile_of(times, 100)};
}

std::map<std::string, double> CellResult::summary() const {
    std::map<std::string, std::vector<double>> samples;
    for (const Trial& trial : trials) {
        if (!trial.passed())
            continue;
        for (const auto& [name, value] : trial.metrics)
            samples[name].push_back(value);
    }
    std::map<std::string, double> means;
    for (const auto& [name, values] : samples)
        means[name] = mean_of(values);
    if (passed_count() > 0)
        means["startup_sec"] = startup_sec;
    return means;
}

} // namespace nightjar::runner

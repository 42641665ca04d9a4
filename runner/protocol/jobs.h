#pragma once

#include "runner/base/vocabulary.h"
#include "runner/kernel_checks/framework/check_options.h"
#include "runner/parity/points.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace nightjar::runner {

inline constexpr std::uint32_t nightly_seed = 1234;

/// All trials of one cell.
struct CellJob {
    std::string cell{};
    std::optional<Scale> scale{}; ///< Unset: the worker chooses.
    std::uint32_t seed = nightly_seed;
    int trials = 1;
    std::optional<Injection> injection{};
    std::string logits_folder{}; ///< Empty: save nothing.
    int ranks = 1;
    bool until_failure = false;
};

/// The parity check under one setting.
struct ParityJob {
    static constexpr int ranks = 4;

    std::string setting{};
    std::optional<Scale> scale{}; ///< Unset: the worker chooses.
    std::uint32_t seed = nightly_seed;
    std::vector<std::string> points{};
    std::vector<parity::Block> plain_collective{};
    std::optional<Injection> injection{};
};

/// A kernel check.
struct CheckJob {
    std::string check{};
    std::optional<Scale> scale{}; ///< Unset: the worker chooses.
    std::uint32_t seed = nightly_seed;
    int ranks = 1;
    CheckOptions options{};
    std::optional<Injection> injection{};
};

/// The tree GEMM's benchmark.
struct BenchJob {
    static constexpr int ranks = 1;

    std::optional<Scale> scale{}; ///< Unset: the worker chooses.
    std::uint32_t seed = nightly_seed;
};

/// What the supervisor asks of a worker. Each kind has `ranks`, a form in wire.cpp, and functions in worker/jobs.h.
using Job = std::variant<CellJob, ParityJob, CheckJob, BenchJob>;

inline int ranks_of(const Job& job) {
    return std::visit([](const auto& kind) { return kind.ranks; }, job);
}

} // namespace nightjar::runner

#pragma once

#include "runner/base/vocabulary.h"

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The points of a parity sweep, and the rule for its verdict. The application judges imported sweeps by it too.

namespace nightjar::runner::parity {

/// A part of the model that is computed on its own, and so can be left out.
enum class Block { embedding, gdn, attention, o_proj, moe, logprob };

constexpr auto names_of(Block) {
    return std::to_array<std::string_view>({"embedding", "gdn", "attention", "o_proj", "moe", "logprob"});
}

struct Point {
    std::string_view name;
    Block block;
    bool sharded = false; ///< Each rank holds a part of its own.
};

/// Meant to vary: it shows that the settings really changed the library's order of addition.
inline constexpr std::string_view control_point = "o_proj_partials.nccl_all_reduce";

/// In model order.
inline constexpr auto all_points = std::to_array<Point>({
    {"embedding.forward", Block::embedding},
    {"embedding.weight_grad", Block::embedding, true},
    {"gdn_layer0.forward", Block::gdn},
    {"gdn_layer0.input_grad", Block::gdn},
    {"attention_layer3.forward", Block::attention},
    {"attention_layer3.input_grad", Block::attention},
    {"o_proj_partials.deterministic", Block::o_proj},
    {control_point, Block::o_proj},
    {"moe_layer0.forward", Block::moe},
    {"moe_layer0.input_grad", Block::moe},
    {"logprob.tp4.selected", Block::logprob},
    {"logprob.tp4.lse", Block::logprob},
    {"logprob.tp4.entropy", Block::logprob},
    {"logprob.tp4.logit_grad", Block::logprob, true},
    {"sampling_logits.gathered", Block::logprob},
    {"logprob.tp1.selected", Block::logprob},
    {"logprob.tp1.lse", Block::logprob},
    {"logprob.tp1.entropy", Block::logprob},
});

struct PointEvidence {
    std::string name;
    int distinct_digests = 0;  ///< Over the launches, on the rank that has the most.
    bool ranks_differ = false; ///< Within some launch.

    /// Both are false for the control, of which nothing is demanded.
    bool varies() const { return name != control_point && distinct_digests > 1; }
    /// They differ where they are known to hold the same tensor.
    bool ranks_disagree() const;
};

struct SweepEvidence {
    std::vector<PointEvidence> points{}; ///< In model order.
    int settings = 0;                    ///< Without repeats.
    std::optional<bool> tp4_equals_tp1{};
    /// A clause for each launch that crashed, never ran or left too little, such as "ring-ll-c1 has no rank files".
    std::vector<std::string> gaps{};
    /// A clause on why points vary, if that is known, such as "it changes with NCCL_PROTO=LL".
    std::string cause{};
};

struct SweepJudgement : Judgement {
    std::vector<std::string> failing_points{};
};

/// A sweep asks whether bits differ. So a difference fails it, whatever is missing, and a gap alone leaves it open.
SweepJudgement judge_sweep(const SweepEvidence& evidence);

} // namespace nightjar::runner::parity

#pragma once

#include "runner/base/vocabulary.h"

#include <array>
#include <string_view>

namespace nightjar::runner::parity {

/// A part of the model that is computed on its own, and so can be left out.
enum class Block { embedding, gdn, attention, o_proj, moe, logprob };

constexpr auto names_of(Block) {
    return std::to_array<std::string_view>({"embedding", "gdn", "attention", "o_proj", "moe", "logprob"});
}

struct Point {
    std::string_view name;
    Block block;
};

/// Meant to vary: it shows that the settings really changed the library's order of addition.
inline constexpr std::string_view control_point = "o_proj_partials.nccl_all_reduce";

/// In model order.
inline constexpr auto all_points = std::to_array<Point>({
    {"embedding.forward", Block::embedding},
    {"embedding.weight_grad", Block::embedding},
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
    {"logprob.tp4.logit_grad", Block::logprob},
    {"sampling_logits.gathered", Block::logprob},
    {"logprob.tp1.selected", Block::logprob},
    {"logprob.tp1.lse", Block::logprob},
    {"logprob.tp1.entropy", Block::logprob},
});

} // namespace nightjar::runner::parity

#pragma once

#include "runner/backends/device.h"
#include "runner/parity/verdict.h"
#include "runner/ranks/world.h"

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace nightjar::runner::parity {

struct Request {
    Scale scale = Scale::small;
    std::uint32_t seed = 0;
    /// Names from `all_points`. Only the blocks that they need run, and a point's bits do not depend on the others.
    std::set<std::string> points{};
    /// These blocks use the library's own all-reduce in place of the fixed tree.
    std::set<Block> plain_collective{};
};

/// Whether the block has a sum across ranks, and so can be in `Request::plain_collective`. The embedding has one, but
/// it adds only zeros to each row, so no order changes it.
constexpr bool takes_plain_collective(Block block) {
    return block != Block::logprob;
}

/// Is told each thing as soon as it is known, so that a later crash loses nothing.
class PointSink {
public:
    virtual ~PointSink() = default;

    virtual void begin(Block block) = 0;
    virtual void digest(std::string_view point, std::string sha256_hex) = 0;
    /// `logprob.tp4.entropy_tiled` and `logprob.tp1.entropy_tiled`, each with the entropy point of its name.
    virtual void extra_digest(std::string_view name, std::string sha256_hex) = 0;
    /// `full_logits.matches_gathered` with the gathered logits; `entropy.tp4_equals_tp1` and
    /// `entropy_tiled.tp4_equals_tp1` when both entropy points are asked for.
    virtual void flag(std::string_view name, bool value) = 0;
};

/// All four ranks of the world call it with the same request. Digests that disagree are left for the judge; a value
/// that is not finite is thrown as an error, since its digest would be as stable as any.
void compute_points(Device& device, World& world, Collectives& collectives, const Request& request, PointSink& sink);

int token_count(Scale scale);

/// SHA-256 of device memory, in 64 lower-case hex digits.
std::string sha256_of(Device& device, std::span<const std::byte> bytes);

} // namespace nightjar::runner::parity

#include "runner/parity_model/compute_points.h"

#include "runner/backends/fixed_tree.h"
#include "runner/parity_model/blocks.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <vector>

namespace nightjar::runner::parity {

std::string sha256_of(Device& device, std::span<const std::byte> bytes) {
    const auto require = [](bool succeeded) {
        if (!succeeded)
            throw std::runtime_error("OpenSSL could not compute a SHA-256");
    };
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    require(context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1);

    constexpr std::size_t piece_bytes = std::size_t{8} << 20U;
    std::vector<std::byte> piece(std::min(piece_bytes, bytes.size()));
    for (std::size_t start = 0; start < bytes.size(); start += piece.size()) {
        const std::size_t length = std::min(piece.size(), bytes.size() - start);
        device.download(piece.data(), bytes.data() + start, length);
        require(EVP_DigestUpdate(context.get(), piece.data(), length) == 1);
    }

    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    require(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 1);
    std::string hex;
    for (const unsigned char byte : digest)
        hex += fmt::format("{:02x}", byte);
    return hex;
}

namespace {

/// One rank's way through a request.
class PointRun {
public:
    PointRun(const Shard& shard, Gather& gather, Collectives& collectives, const Request& request, PointSink& sink)
        : m_shard(shard), m_gather(gather), m_collectives(collectives), m_request(request), m_sink(sink) {}

    void compute(Block block) {
        m_sink.begin(block);
        switch (block) {
        case Block::embedding: return embedding();
        case Block::gdn: return record_sums(block, "gdn_layer0", delta_net_partials(m_shard));
        case Block::attention: return record_sums(block, "attention_layer3", attention_partials(m_shard));
        case Block::o_proj: return output_projection();
        case Block::moe: return record_sums(block, "moe_layer0", experts_partials(m_shard));
        case Block::logprob: return logprob();
        }
    }

private:
    /// Whether a point's name starts so.
    bool wants(std::string_view name) const {
        return std::ranges::any_of(m_request.points, [&](const std::string& point) { return point.starts_with(name); });
    }

    bool all_finite(const Buffer<Bf16>& values) const { return m_shard.device.scan(values.span()).non_finite == 0; }
    static bool all_finite(const Buffer<float>& values) {
        return std::ranges::all_of(values.download(), [](float value) { return std::isfinite(value); });
    }

    void require_finite(std::string_view name, const auto& values) const {
        if (!all_finite(values))
            throw std::runtime_error("there are values that are not finite in " + std::string(name));
    }

    std::string digest_of(const auto& values) const { return sha256_of(m_shard.device, std::as_bytes(values.span())); }

    void record(std::string_view point, const auto& values) {
        if (!wants(point))
            return;
        m_sink.digest(point, digest_of(values));
        require_finite(point, values);
    }

    void record_sum(Block block, std::string_view point, Buffer<Bf16> partial) {
        if (!wants(point))
            return;
        if (point == control_point || m_request.plain_collective.contains(block))
            m_collectives.all_reduce(partial.span());
        else
            FixedTree(m_shard.device, m_gather, {.size = shard_count}).all_reduce(partial);
        record(point, partial);
    }

    void record_sums(Block block, const std::string& layer, Partials partials) {
        record_sum(block, layer + ".forward", std::move(partials.forward));
        record_sum(block, layer + ".input_grad", std::move(partials.input_gradient));
    }

    void embedding() {
        record_sum(Block::embedding, "embedding.forward", embedding_partial(m_shard));
        record("embedding.weight_grad", embedding_weight_gradient(m_shard));
    }

    void output_projection() {
        for (const std::string_view point : {std::string_view("o_proj_partials.deterministic"), control_point})
            record_sum(Block::o_proj, point, output_projection_partial(m_shard));
    }

    void record_probabilities(const std::string& prefix, const LogProbabilities& results) {
        record(prefix + ".selected", results.selected);
        record(prefix + ".lse", results.lse);
        record(prefix + ".entropy", results.entropy);
        if (wants(prefix + ".entropy"))
            m_sink.extra_digest(prefix + ".entropy_tiled", digest_of(results.tiled_entropy));
    }

    void logprob() {
        constexpr std::string_view gradient_point = "logprob.tp4.logit_grad";
        constexpr std::string_view gathered_point = "sampling_logits.gathered";
        const Buffer<Bf16> own = head_logits(m_shard, m_shard.part());
        require_finite("the logits", own);
        const LogProbabilities sharded = sharded_log_probabilities(m_shard, m_gather, own);
        record_probabilities("logprob.tp4", sharded);
        if (wants(gradient_point))
            record(gradient_point, logit_gradient(m_shard, own, sharded.lse));
        if (!wants(gathered_point) && !wants("logprob.tp1"))
            return;

        const Buffer<Bf16> gathered = gather_logits(m_shard, m_gather, own);
        record(gathered_point, gathered);
        if (wants(gathered_point))
            m_sink.flag("full_logits.matches_gathered", matches_unsharded_head(m_shard, gathered));
        const LogProbabilities unsharded = unsharded_log_probabilities(m_shard, gathered);
        record_probabilities("logprob.tp1", unsharded);
        if (wants("logprob.tp4.entropy") && wants("logprob.tp1.entropy")) {
            m_sink.flag("entropy.tp4_equals_tp1", digest_of(sharded.entropy) == digest_of(unsharded.entropy));
            m_sink.flag("entropy_tiled.tp4_equals_tp1",
                        digest_of(sharded.tiled_entropy) == digest_of(unsharded.tiled_entropy));
        }
    }

    const Shard& m_shard;
    Gather& m_gather;
    Collectives& m_collectives;
    const Request& m_request;
    PointSink& m_sink;
};

/// In model order.
std::set<Block> blocks_of(const std::set<std::string>& names) {
    std::set<Block> blocks;
    for (const std::string& name : names) {
        const auto* point = std::ranges::find(all_points, name, &Point::name);
        if (point == all_points.end())
            throw std::invalid_argument("the parity sweep has no point " + name);
        blocks.insert(point->block);
    }
    return blocks;
}

} // namespace

void compute_points(Device& device, World& world, Collectives& collectives, const Request& request, PointSink& sink) {
    Gather gather(device, world, collectives);
    if (gather.ranks() != shard_count)
        throw std::invalid_argument("the parity sweep needs 4 ranks, not " + std::to_string(world.size()));
    const Shard shard{device, shape_of(request.scale), request.seed, static_cast<std::size_t>(world.rank())};
    PointRun run(shard, gather, collectives, request, sink);
    for (const Block block : blocks_of(request.points))
        run.compute(block);
}

int token_count(Scale scale) {
    return static_cast<int>(shape_of(scale).tokens);
}

} // namespace nightjar::runner::parity

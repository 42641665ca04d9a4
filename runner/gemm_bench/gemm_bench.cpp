#include "runner/gemm_bench/gemm_bench.h"

#include "runner/backends/buffer.h"
#include "runner/backends/operations/operation.h"
#include "runner/base/statistics.h"
#include "runner/gemm_bench/gemm_accuracy.h"

#include <limits>

namespace nightjar::runner {
namespace {

constexpr int vendor_leaf = 0;

std::size_t area(int rows, int columns) {
    return static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns);
}

class OperandSet {
public:
    OperandSet(Device& device, GemmShape shape, std::uint64_t key)
        : m_device(device),
          m_shape(shape),
          m_a(device, area(shape.m, shape.k)),
          m_b(device, area(shape.n, shape.k)),
          m_c(device, area(shape.m, shape.n)) {
        std::size_t drawn = 0;
        for (const std::span<Bf16> values : {m_a.span(), m_b.span()}) {
            device.run({operations::DrawNormal{.out = values.data(),
                                               .key = key,
                                               .mean = 0,
                                               .deviation = 1,
                                               .runs = 1,
                                               .period = 0,
                                               .first = drawn,
                                               .length = values.size()}});
            drawn += values.size();
        }
    }

    /// Queues the product, and says what runs.
    std::string multiply(int leaf_width) {
        const auto [m, k, n] = m_shape;
        if (leaf_width == vendor_leaf) {
            m_device.matmul({.m = m,
                             .n = n,
                             .k = k,
                             .a = {m_a.data(), k},
                             .b = {m_b.data(), k},
                             .c = {m_c.data(), n},
                             .transpose_b = true});
            return "chosen by the library";
        }
        return m_device
            .tree_gemm({.m = m,
                        .n = n,
                        .k = k,
                        .leaf_width = leaf_width,
                        .a = {m_a.data(), k},
                        .b = {m_b.data(), k},
                        .c = {m_c.data(), n},
                        .transpose_b = true})
            .description;
    }

    /// An output that the kernel leaves unwritten is NaN.
    std::vector<Bf16> output_of(int leaf_width) {
        m_device.fill(m_c.span(), std::numeric_limits<float>::quiet_NaN());
        multiply(leaf_width);
        return m_c.download();
    }

    GemmAccuracyJudge make_judge() { return {m_shape, m_a.download(), m_b.download(), output_of(vendor_leaf)}; }

private:
    Device& m_device;
    GemmShape m_shape;
    Buffer<Bf16> m_a;
    Buffer<Bf16> m_b;
    Buffer<Bf16> m_c;
};

/// The kernels take turns, and each round starts with the next, so that a drifting clock favours none.
void time_in_turns(Device& device, std::vector<OperandSet>& sets, const GemmBenchRecipe& recipe,
                   std::vector<GemmTiming>& timings) {
    constexpr int warm_up_rounds = 2;
    const Buffer<Bf16> flush(device, recipe.flush_bytes / sizeof(Bf16));
    Buffer<TensorScan> flush_total(device, 1);
    std::vector<std::vector<double>> samples(timings.size());
    for (int round = 0; round < warm_up_rounds + recipe.rounds; ++round) {
        for (std::size_t turn = 0; turn < timings.size(); ++turn) {
            const std::size_t kernel = (turn + static_cast<std::size_t>(round)) % timings.size();
            device.scan_into(flush_total.data(), flush.span());
            const double total_ms = device.time_ms([&] {
                for (OperandSet& set : sets)
                    timings[kernel].launch = set.multiply(timings[kernel].leaf_width);
            });
            if (round >= warm_up_rounds)
                samples[kernel].push_back(total_ms / static_cast<double>(sets.size()));
        }
    }
    for (std::size_t kernel = 0; kernel < timings.size(); ++kernel) {
        GemmTiming& timing = timings[kernel];
        timing.samples = recipe.rounds;
        timing.min_ms = std::ranges::min(samples[kernel]);
        timing.median_ms = percentile_of(samples[kernel], 50);
        timing.max_ms = std::ranges::max(samples[kernel]);
        timing.share_of_vendor = timings.front().median_ms / timing.median_ms;
    }
}

} // namespace

GemmBenchRecipe GemmBenchRecipe::at(Scale scale) {
    if (scale == Scale::small) {
        return {.shapes = {{128, 512, 384}, {128, 1536, 128}, {128, 512, 128}, {16, 512, 1536}, {8, 512, 512}},
                .rounds = 6,
                .operand_sets = 2,
                .flush_bytes = std::size_t{1} << 20U};
    }
    return {
        .shapes = {{4096, 4096, 12288}, {4096, 12288, 4096}, {4096, 4096, 4096}, {128, 4096, 12288}, {8, 4096, 4096}},
        .rounds = 15,
        .operand_sets = 8,
        .flush_bytes = std::size_t{512} << 20U};
}

std::size_t GemmBenchRecipe::memory_bytes() const {
    std::size_t largest_set = 0;
    for (const auto& [m, k, n] : shapes)
        largest_set = std::max(largest_set, area(m, k) + area(n, k) + area(m, n));
    return operand_sets * largest_set * sizeof(Bf16) + flush_bytes + library_work_space_bytes;
}

std::vector<GemmTiming> bench_gemm(Device& device, GemmShape shape, const GemmBenchRecipe& recipe, std::uint32_t seed) {
    std::vector<OperandSet> sets;
    sets.reserve(recipe.operand_sets);
    while (sets.size() < recipe.operand_sets)
        sets.emplace_back(device, shape, operations::random_bits(seed, sets.size()));

    std::vector<GemmTiming> timings{
        {shape, "vendor", vendor_leaf}, {shape, "wide", wide_leaf(shape.k)}, {shape, "narrow", narrow_leaf}};
    time_in_turns(device, sets, recipe, timings);

    const GemmAccuracyJudge judge = sets.front().make_judge();
    for (GemmTiming& timing : timings) {
        const int width = timing.leaf_width;
        const int leaves = width == vendor_leaf ? 1 : leaf_count({.k = shape.k, .leaf_width = width});
        timing.accuracy = judge.judge(sets.front().output_of(width), leaves);
    }
    return timings;
}

} // namespace nightjar::runner

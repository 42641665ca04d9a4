#include "runner/kernel_checks/nvfp4/nvfp4_check.h"

#include "runner/diff/diagnosis.h"
#include "runner/kernel_checks/quantised/problem.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

namespace nightjar::runner::nvfp4 {

using namespace quantised;

TokenBlocks sort_into_blocks(const Routing& routing, int expert_count, BlockRows rows) {
    std::vector<std::vector<int>> slots_of(expert_count);
    for (int slot = 0; slot < std::ssize(routing.experts); ++slot) {
        const int expert = routing.experts[slot];
        if (expert < 0 || expert >= expert_count)
            throw std::invalid_argument(
                fmt::format("slot {} is routed to expert {}, but there are {}", slot, expert, expert_count));
        slots_of[expert].push_back(slot);
    }
    TokenBlocks blocks;
    for (int expert = 0; expert < expert_count; ++expert) {
        const std::vector<int>& slots = slots_of[expert];
        blocks.experts.insert(blocks.experts.end(),
                              tiles_across(static_cast<int>(slots.size()), static_cast<int>(rows)), expert);
        blocks.slots.insert(blocks.slots.end(), slots.begin(), slots.end());
        blocks.slots.resize(blocks.experts.size() * static_cast<std::size_t>(rows), padding_row);
    }
    return blocks;
}

GroupedGemm::GroupedGemm(Device& device, BlockRows rows, Routing routing, WeightShape shape, Kernel kernel)
    : m_device(device),
      m_rows(rows),
      m_routing(std::move(routing)),
      m_shape(shape),
      m_blocks(sort_into_blocks(m_routing, shape.experts, rows)),
      m_kernel(std::move(kernel)) {}

Stripes GroupedGemm::stripes_with(int slices) const {
    const int tiles = static_cast<int>(m_blocks.experts.size()) * tiles_across(m_shape.columns, tile_columns);
    return {tiles, m_shape.depth / step_depth, tiles * slices};
}

Stripes GroupedGemm::own_stripes() const {
    const Occupancy occupancy = occupancy_of(m_rows);
    Stripes stripes = stripes_with(m_shape.depth / step_depth);
    stripes.blocks = std::min(stripes.blocks, occupancy.multiprocessors * occupancy.blocks_each);
    return stripes;
}

GuardedOutput GroupedGemm::run(const std::vector<Bf16>& activations, const Weights& weights, Stripes stripes) const {
    constexpr float not_written = std::numeric_limits<float>::quiet_NaN();
    const DeviceOperands operands(m_device, activations, weights, ScaleLayout::unpacked);
    if (std::ssize(m_routing.experts) != std::ptrdiff_t{operands.tokens()} * m_routing.slots_per_token)
        throw std::invalid_argument(fmt::format("the routing has {} slots, which is not {} for each of {} tokens",
                                                m_routing.experts.size(), m_routing.slots_per_token,
                                                operands.tokens()));
    const Buffer<int> slots(m_device, m_blocks.slots);
    const Buffer<int> experts(m_device, m_blocks.experts);
    const std::size_t tile_size = static_cast<std::size_t>(m_rows) * tile_columns;
    Buffer<float> partials(m_device, std::vector<float>((stripes.blocks + stripes.tiles) * tile_size, not_written));
    GuardedOutput out(m_device, m_routing.experts.size() * m_shape.columns, not_written);
    m_kernel(m_rows, {operands.view(), stripes, slots.data(), experts.data(), m_routing.slots_per_token,
                      partials.data(), out.span().data()});
    m_device.synchronize();
    return out;
}

} // namespace nightjar::runner::nvfp4

namespace nightjar::runner {
namespace nvfp4 {
namespace {

using namespace quantised;

constexpr int token_count = 8;
constexpr int launches_of_an_arm = 5;

struct Arm {
    const GroupedGemm& gemm;
    Stripes stripes;
    const FaultInjector* injector = nullptr;

    std::string name() const { return fmt::format("{}-row blocks", static_cast<int>(gemm.block_rows())); }

    GuardedValues run(const Problem& problem) const {
        GuardedOutput out = gemm.run(problem.activations(), problem.weights(), stripes);
        if (injector != nullptr)
            injector->strike(out.span());
        return out.download();
    }
};

std::vector<int> cuts_of(Stripes stripes, int tile) {
    std::vector<int> cuts;
    for (int block = stripes.first_block(tile) + 1; block <= stripes.last_block(tile); ++block)
        cuts.push_back(stripes.slice(block, tile).first * step_depth);
    return cuts;
}

Labels describe(const Arm& arm) {
    const Occupancy occupancy = occupancy_of(arm.gemm.block_rows());
    const std::string usage =
        occupancy.registers
            ? fmt::format("{} multiprocessors x {} blocks, at {} registers and {} bytes of shared memory",
                          occupancy.multiprocessors, occupancy.blocks_each, *occupancy.registers,
                          occupancy.scratch_bytes)
            : fmt::format("{} threads x {} blocks, at {} bytes of scratch memory", occupancy.multiprocessors,
                          occupancy.blocks_each, occupancy.scratch_bytes);
    const std::vector<int> cuts = cuts_of(arm.stripes, 0);
    return {{arm.name() + ": occupancy", usage},
            {arm.name() + ": grid",
             fmt::format("{} blocks over {} tiles of {} x {}, in K steps of {}", arm.stripes.blocks, arm.stripes.tiles,
                         static_cast<int>(arm.gemm.block_rows()), tile_columns, step_depth)},
            {arm.name() + ": K cuts of tile 0", cuts.empty() ? "none" : fmt::format("{}", fmt::join(cuts, ", "))}};
}

/// Reports whether the arm repeats, and returns its first output.
std::vector<Bf16> run_repeatedly(const Arm& arm, const Problem& problem, CaseSink& sink) {
    const GuardedValues first = arm.run(problem);
    Case result{.name = arm.name() + " repeat",
                .outcome = CaseOutcome::pass,
                .detail = fmt::format("{} launches gave the same bits.", launches_of_an_arm),
                .launch = describe(arm)};
    for (int launch = 2; launch <= launches_of_an_arm && result.outcome == CaseOutcome::pass; ++launch) {
        const GuardedValues again = arm.run(problem);
        if (!first.guards_intact || !again.guards_intact) {
            result.outcome = CaseOutcome::fail;
            result.detail = fmt::format("The kernel with {} wrote outside its output.", arm.name());
        } else if (!same_bits(first.values, again.values)) {
            const Diagnosis diagnosis =
                problem.compare({"launch 1", first.values}, {fmt::format("launch {}", launch), again.values});
            result.outcome = CaseOutcome::fail;
            result.detail = fmt::format("With {}, launch {} differs from the first in {} of {} values.", arm.name(),
                                        launch, diagnosis.differing, diagnosis.total);
            result.diagnosis_json = diagnosis_text(diagnosis);
        }
    }
    sink.add(std::move(result));
    return first.values;
}

Case comparison_case(const Diagnosis& diagnosis, bool has_equal_cuts) {
    Case result{.name = "8 against 16 rows",
                .expect = has_equal_cuts ? Expectation::equal : Expectation::either,
                .diagnosis_json = diagnosis_text(diagnosis)};
    const std::string count = fmt::format("{} of {} values differ", diagnosis.differing, diagnosis.total);
    if (diagnosis.verdict == DiffVerdict::defect) {
        result.outcome = CaseOutcome::fail;
        result.detail = diagnosis.reason;
    } else if (diagnosis.differing == 0) {
        result.outcome = CaseOutcome::pass;
        result.detail = has_equal_cuts ? "The cuts are equal, and so are all bits."
                                       : "The cuts differ, but on these inputs no value rounds another way.";
    } else if (has_equal_cuts) {
        result.outcome = CaseOutcome::fail;
        result.detail = count + " although both arms cut K at the same places.";
    } else if (diagnosis.verdict == DiffVerdict::rounding) {
        result.outcome = CaseOutcome::observed;
        result.detail = count + ", which is consistent with rounding: the arms cut K at different places.";
    } else {
        result.detail = diagnosis.reason;
    }
    return result;
}

/// Returns how many values differ.
std::size_t compare_arms(const Arm& eight, const Arm& sixteen, const Problem& problem, CaseSink& sink) {
    const std::vector<Bf16> first = run_repeatedly(eight, problem, sink);
    const std::vector<Bf16> second = run_repeatedly(sixteen, problem, sink);
    const Diagnosis diagnosis =
        problem.judge({eight.name(), first}, {sixteen.name(), second}, Arithmetic{},
                      [&](Side side, const std::vector<Bf16>& activations, const Weights& weights) {
                          const Arm& arm = side == Side::first ? eight : sixteen;
                          return arm.gemm.run(activations, weights, arm.stripes).download().values;
                      });
    sink.add(accuracy_case(diagnosis, Side::first));
    sink.add(accuracy_case(diagnosis, Side::second));

    // Eight tokens are one block of rows for both arms, so the tiles are the same and the grid alone sets the cuts.
    Case comparison = comparison_case(diagnosis, eight.stripes.blocks == sixteen.stripes.blocks);
    for (const Arm* arm : {&eight, &sixteen})
        std::ranges::move(describe(*arm), std::back_inserter(comparison.launch));
    sink.add(std::move(comparison));
    return diagnosis.differing;
}

} // namespace
} // namespace nvfp4

std::string check_nvfp4_kernel(const KernelCheckContext& context, const nvfp4::GroupedGemm::Kernel& kernel) {
    using namespace nvfp4;
    // K stays, since much shorter sums of these products hardly ever round.
    const WeightShape shape{.columns = context.scale == Scale::full ? 4096 : 512, .depth = 4096};
    context.sink.progress("drawing the weights", 0);
    const Problem problem(token_count, shape, context.seed);
    const Routing one_expert{std::vector<int>(token_count, 0)};
    const GroupedGemm eight(context.device, BlockRows::eight, one_expert, shape, kernel);
    const GroupedGemm sixteen(context.device, BlockRows::sixteen, one_expert, shape, kernel);

    context.sink.progress("own K cuts", 0.1);
    context.sink.begin_section("Each arm's own K cuts", problem.shape_text() +
                                                            ". The arms are two kernels, with 8 and 16 token rows in a "
                                                            "tile. Each cuts K to suit its own grid, so sums may round "
                                                            "differently.");
    const Stripes own = sixteen.own_stripes();
    const std::size_t own_differing = compare_arms({eight, eight.own_stripes()}, {sixteen, own}, problem, context.sink);

    context.sink.progress("equal K cuts", 0.4);
    context.sink.begin_section("Equal K cuts", "The same two kernels on one grid. They add the same products in the "
                                               "same order, so no bit may differ.");
    const int slices = tiles_across(own.blocks, own.tiles);
    compare_arms({eight, eight.stripes_with(slices)}, {sixteen, sixteen.stripes_with(slices), &context.injector},
                 problem, context.sink);

    context.sink.progress("different K cuts", 0.7);
    context.sink.begin_section("Different K cuts",
                               "A device may give both kernels the same occupancy, and so the same cuts. Here the "
                               "16-row arm gets half the grid, as where half as many of its blocks fit.");
    const int half = tiles_across(slices, 2);
    const std::size_t forced_differing = compare_arms({eight, eight.stripes_with(2 * half)},
                                                      {sixteen, sixteen.stripes_with(half)}, problem, context.sink);

    return fmt::format(
        "Both arms repeat, agree with the oracle and give equal bits with equal K cuts; of {} values, {} "
        "differ with their own cuts{} and {} with cuts forced apart{}.",
        token_count * shape.columns, own_differing,
        own.blocks == eight.own_stripes().blocks ? " (which are the same on this device)" : "", forced_differing,
        own_differing + forced_differing > 0 ? ", consistent with rounding" : "");
}

std::string check_nvfp4(const KernelCheckContext& context) {
    return check_nvfp4_kernel(context, nvfp4::launch_kernel);
}

} // namespace nightjar::runner

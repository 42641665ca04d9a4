#include "runner/backends/operations/operation.h"
#include "runner/diff/diagnosis_json.h"
#include "runner/kernel_checks/gemm/cases.h"

#include <fmt/core.h>

namespace nightjar::runner::gemm_check {
namespace {

constexpr std::array shard_counts{2, 4, 8};

enum class Merge { balanced, left_fold };

/// What `shards` ranks would compute, each from its share of K, and then sum in BF16.
struct ShardedProduct {
    Multiplier multiplier;
    int shards;
    Merge merge;
    const FaultInjector* injector = nullptr;

    Output operator()(const Factor& a, const Factor& b) const {
        Device& device = multiplier.device;
        const std::size_t size = MatrixBlock{{0, a.rows}, {0, b.columns}}.size();
        Buffer<Bf16> partials(device, size * shards);
        const auto partial = [&](int shard) { return partials.span().subspan(shard * size, size); };
        return guarded_output(device, a.rows, b.columns, [&](Bf16* out) {
            TreeGemmLaunch launch;
            for (int shard = 0; shard < shards; ++shard) {
                const Extent depth = Extent{0, a.columns}.share(shard, shards);
                launch = multiplier.multiply_into(partial(shard).data(), a.some_columns(depth), b.some_rows(depth),
                                                  a.columns);
            }
            if (merge == Merge::balanced) {
                device.run({operations::TreeSum{out, partials.data(), static_cast<std::size_t>(shards), size, size}});
            } else {
                device.copy({out, size}, partial(0));
                for (int shard = 1; shard < shards; ++shard)
                    device.add({out, size}, partial(shard));
            }
            if (injector != nullptr)
                injector->strike(std::span(out, size));
            return launch;
        });
    }
};

Case merge_case(const Variant& variant, int shards, const Output& unsharded, const Output& merged) {
    const std::string arm = fmt::format("TP {}", shards);
    Case result = equality_case(variant.name() + ", " + arm, {"TP 1", unsharded}, {arm, merged},
                                fmt::format("All {} outputs equal those of TP 1.", merged.matrix.values.size()));
    result.axes = {{"kernel", variant.kernel_name()}, {"MxKxN", variant.shape.name()}, {"TP", std::to_string(shards)}};
    return result;
}

} // namespace

void add_balanced_merge_cases(const CheckContext& context, const Variant& variant) {
    const Problem problem(context, variant.shape);
    const Multiplier multiplier = variant.multiplier(context.device);
    const Output unsharded = guarded_product(multiplier, problem.a.factor(), problem.b.factor());
    for (const int shards : shard_counts) {
        const ShardedProduct sharded{multiplier, shards, Merge::balanced, shards == 4 ? &context.injector : nullptr};
        context.sink.add(merge_case(variant, shards, unsharded, sharded(problem.a.factor(), problem.b.factor())));
    }
}

void add_left_fold_cases(const CheckContext& context, const Variant& variant) {
    const Problem problem(context, variant.shape);
    const Multiplier multiplier = variant.multiplier(context.device);
    const Output unsharded = guarded_product(multiplier, problem.a.factor(), problem.b.factor());
    for (const int shards : shard_counts) {
        const ShardedProduct sharded{multiplier, shards, Merge::left_fold};
        const Output folded = sharded(problem.a.factor(), problem.b.factor());
        Case result = merge_case(variant, shards, unsharded, folded);
        const bool differs = result.outcome == CaseOutcome::fail;
        const bool must_differ = shards > 2;
        result.expect = must_differ ? Expectation::differ : Expectation::equal;
        result.outcome = CaseOutcome::observed;
        if (!unsharded.damage.empty() || !folded.damage.empty()) {
            result.outcome = CaseOutcome::fail;
        } else if (differs != must_differ) {
            result.outcome = CaseOutcome::inconclusive;
            result.detail = must_differ
                                ? "The left fold gave the tree's bits, so these inputs cannot show a wrong order."
                                : "The left fold differs where it is the same tree: " + result.detail;
        } else if (differs) {
            Arithmetic folding = variant.arithmetic(folded.launch, variant.shape.k / shards);
            folding.bf16_levels += shards - 1;
            result.diagnosis_json = diagnosis_text(
                diagnose_product(context, problem, pair_of({"TP 1", unsharded}, {"the left fold", folded}),
                                 {variant.arithmetic(unsharded.launch, variant.shape.k), folding},
                                 [&](Side side, const Factor& a, const Factor& b) {
                                     return side == Side::first ? guarded_product(multiplier, a, b) : sharded(a, b);
                                 }));
        }
        context.sink.add(result);
    }
}

} // namespace nightjar::runner::gemm_check

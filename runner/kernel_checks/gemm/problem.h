#pragma once

#include "runner/diff/diagnosis.h"
#include "runner/kernel_checks/kernel_check.h"
#include "runner/kernel_checks/matrices.h"

namespace nightjar::runner::gemm_check {

struct Shape {
    int m;
    int k;
    int n;

    std::string name() const;
};

/// One way to run the tree GEMM at one shape.
struct Variant {
    Shape shape;
    LeafKind leaf;
    bool portable = false;

    std::string kernel_name() const;
    std::string name() const { return kernel_name() + ", " + shape.name(); }
    Multiplier multiplier(Device& device) const { return {device, leaf, portable}; }
    /// What a launch of `k` of the shape's depth promises.
    Arithmetic arithmetic(const TreeGemmLaunch& launch, int k) const;
};

/// Seeded A [M, K] and B [K, N], scaled so that the outputs have unit variance.
struct Problem {
    Problem(const KernelCheckContext& context, Shape shape);

    DeviceMatrix a;
    DeviceMatrix b;
};

struct Output {
    HostMatrix matrix{};
    std::string damage{}; ///< A sentence if a guard changed or an output is not finite.
    TreeGemmLaunch launch{};
};

/// Lets `write` fill an output that holds NaN and lies between guards.
Output guarded_output(Device& device, int rows, int columns, const std::function<TreeGemmLaunch(Bf16*)>& write);
Output guarded_product(const Multiplier& multiplier, const Factor& a, const Factor& b);

struct Arm {
    std::string name;
    const Output& output;
};

OutputPair pair_of(const Arm& first, const Arm& second);

/// Passes, with `detail_if_equal`, only if both arms are undamaged and hold the same bits.
Case equality_case(std::string name, const Arm& first, const Arm& second, std::string detail_if_equal);

/// The vendor's library on a GPU may use tensor cores.
Arithmetic vendor_arithmetic(Backend backend);

/// Runs a side on the given device matrices.
using SideLaunch = std::function<Output(Side side, const Factor& a, const Factor& b)>;

/// Judges two outputs of the first rows of `problem` against FP64, and by the exact rerun of `launch`.
Diagnosis diagnose_product(const KernelCheckContext& context, const Problem& problem, const OutputPair& outputs,
                           std::array<Arithmetic, 2> arithmetics, const SideLaunch& launch);

// Each of these adds the cases of one variant or shape to the current section.

inline constexpr int repeat_count = 5;

void add_repeat_case(const KernelCheckContext& context, const Variant& variant);
void add_batch_cases(const KernelCheckContext& context, const Variant& variant);
/// Transposed storage for any variant, and the CPU's bits for a portable one.
void add_path_cases(const KernelCheckContext& context, const Variant& variant);

void add_balanced_merge_cases(const KernelCheckContext& context, const Variant& variant);
void add_left_fold_cases(const KernelCheckContext& context, const Variant& variant);

void add_accuracy_case(const KernelCheckContext& context, const Variant& variant);
void add_vendor_cases(const KernelCheckContext& context, Shape shape);

} // namespace nightjar::runner::gemm_check

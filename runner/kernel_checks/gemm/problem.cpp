#include "runner/kernel_checks/gemm/problem.h"

#include "runner/diff/diagnosis.h"
#include "runner/kernel_checks/matrices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace nightjar::runner::gemm_check {

std::string Shape::name() const {
    return fmt::format("{}x{}x{}", m, k, n);
}

std::string Variant::kernel_name() const {
    return fmt::format("leaf {}{}", name_of(leaf), portable ? " portable" : "");
}

Arithmetic Variant::arithmetic(const TreeGemmLaunch& launch, int k) const {
    return Arithmetic::tree(launch.tensor_cores ? Accumulator::tensor_core : Accumulator::fp32, k,
                            width_of(leaf, shape.k));
}

Problem::Problem(const KernelCheckContext& context, Shape shape)
    : a(SeededMatrix{context.seed, "a", shape.k}.draw(context.device, {{0, shape.m}, {0, shape.k}})),
      b(SeededMatrix{context.seed, "b", shape.n, 1 / std::sqrt(static_cast<float>(shape.k))}.draw(
          context.device, {{0, shape.k}, {0, shape.n}})) {}

Output guarded_output(Device& device, int rows, int columns, const std::function<TreeGemmLaunch(Bf16*)>& write) {
    const std::size_t size = MatrixBlock{{0, rows}, {0, columns}}.size();
    GuardedOutput memory(device, size, std::numeric_limits<float>::quiet_NaN());
    Output output{.launch = write(memory.span().data())};

    GuardedValues written = memory.download();
    output.matrix = {rows, columns, std::move(written.values)};
    if (!written.guards_intact) {
        output.damage = "The kernel wrote outside its output.";
    } else if (const std::int64_t count = device.scan(memory.span()).non_finite; count > 0) {
        output.damage = fmt::format("{} of {} outputs were never written or are not finite.", count, size);
    }
    return output;
}

Output guarded_product(const Multiplier& multiplier, const Factor& a, const Factor& b) {
    return guarded_output(multiplier.device, a.rows, b.columns,
                          [&](Bf16* out) { return multiplier.multiply_into(out, a, b, a.columns); });
}

OutputPair pair_of(const Arm& first, const Arm& second) {
    return {{first.name, first.output.matrix.view()}, {second.name, second.output.matrix.view()}, true};
}

Case equality_case(std::string name, const Arm& first, const Arm& second, std::string detail_if_equal) {
    Case result{.name = std::move(name), .outcome = CaseOutcome::pass, .detail = std::move(detail_if_equal)};
    const OutputPair outputs = pair_of(first, second);
    if (const std::size_t differing = count_unequal_bits(outputs.first.values, outputs.second.values); differing > 0) {
        result.outcome = CaseOutcome::fail;
        result.detail = fmt::format("{} of {} outputs differ between {} and {}.", differing,
                                    outputs.first.values.size(), first.name, second.name);
        result.diagnosis_json = diagnosis_text(diagnose(outputs));
    }
    for (const Arm* arm : {&first, &second}) {
        result.launch.emplace_back(arm->name, arm->output.launch.description);
        if (!arm->output.damage.empty()) {
            result.outcome = CaseOutcome::fail;
            result.detail = arm->output.damage;
        }
    }
    return result;
}

Arithmetic vendor_arithmetic(Backend backend) {
    return {.accumulator = backend == Backend::cpu ? Accumulator::fp32 : Accumulator::tensor_core};
}

Diagnosis diagnose_product(const KernelCheckContext& context, const Problem& problem, const OutputPair& outputs,
                           std::array<Arithmetic, 2> arithmetics, const SideLaunch& launch) {
    const auto rows = static_cast<int>(outputs.first.values.rows);
    const HostMatrix a = problem.a.download();
    const HostMatrix b = problem.b.download();
    const std::string inputs = fmt::format("normal inputs, seed {}", context.seed);
    const DeclaredProduct product{.lhs = a.view({{0, rows}, {0, a.columns}}),
                                  .rhs = b.view(),
                                  .first_arithmetic = arithmetics[0],
                                  .second_arithmetic = arithmetics[1],
                                  .inputs = inputs,
                                  .oracle_budget = std::size_t{1} << 30U}; // The check asks about twenty times.
    std::optional<DeviceMatrix> exact_b;
    const auto run = [&](Side side, const std::vector<Bf16>& lhs, const std::vector<Bf16>& rhs) {
        if (!exact_b)
            exact_b = {b.rows, b.columns, {context.device, rhs}};
        const DeviceMatrix exact_a{rows, a.columns, {context.device, lhs}};
        return launch(side, exact_a.factor(), exact_b->factor()).matrix.values;
    };
    return diagnose(outputs, product, {.run = run, .seed = context.seed});
}

} // namespace nightjar::runner::gemm_check

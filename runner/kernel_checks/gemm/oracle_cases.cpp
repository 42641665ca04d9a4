#include "runner/diff/diagnosis_json.h"
#include "runner/kernel_checks/gemm/cases.h"

#include <fmt/core.h>

#include <limits>

namespace nightjar::runner::gemm_check {
namespace {

bool names_first(std::optional<Suspect> suspect) {
    return suspect && suspect != Suspect::second;
}

Output first_rows(Output output, int rows) {
    output.matrix.rows = rows;
    output.matrix.values.resize(MatrixBlock{{0, rows}, {0, output.matrix.columns}}.size());
    return output;
}

/// The first rows of the library's product, with `a` for the first rows of the whole batch.
Output in_whole_batch(const Multiplier& vendor, const Problem& problem, const Factor& a, const Factor& b) {
    DeviceMatrix batch = DeviceMatrix::zeros(vendor.device, problem.a.rows, problem.a.columns);
    const std::size_t size = MatrixBlock{{0, a.rows}, {0, a.columns}}.size();
    vendor.device.copy(batch.values.span(), problem.a.values.span());
    vendor.device.copy(batch.values.span().first(size), {a.data, size});
    return first_rows(guarded_product(vendor, batch.factor(), b), a.rows);
}

Case as_observation(Case result) {
    result.subject = Subject::vendor;
    result.expect = Expectation::either;
    result.outcome = CaseOutcome::observed;
    return result;
}

} // namespace

void add_accuracy_case(const CheckContext& context, const Variant& variant) {
    const Problem problem(context, variant.shape);
    const SideLaunch launch = [&](Side side, const Factor& a, const Factor& b) {
        return guarded_product(side == Side::first ? variant.multiplier(context.device) : Multiplier{context.device}, a,
                               b);
    };
    const Output ours = launch(Side::first, problem.a.factor(), problem.b.factor());
    const Output vendor = launch(Side::second, problem.a.factor(), problem.b.factor());
    const Diagnosis diagnosis = diagnose_product(
        context, problem, pair_of({"the tree GEMM", ours}, {"the vendor's library", vendor}),
        {variant.arithmetic(ours.launch, variant.shape.k), vendor_arithmetic(context.backend)}, launch);

    constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    const double error = diagnosis.first_error.value_or(unknown);
    const double vendor_error = diagnosis.second_error.value_or(unknown);
    Case result{.name = variant.name(),
                .expect = Expectation::either,
                .outcome = CaseOutcome::pass,
                .detail = fmt::format("Inside its error bound and exact on integers; it errs by {:.2f}%, the vendor's "
                                      "library by {:.2f}%.",
                                      100 * error, 100 * vendor_error),
                .metrics = {{"relative_error", error}, {"vendor_relative_error", vendor_error}},
                .launch = {{"the tree GEMM", ours.launch.description}},
                .diagnosis_json = diagnosis_text(diagnosis)};
    if (names_first(diagnosis.suspect) || names_first(diagnosis.doubted)) {
        result.outcome = names_first(diagnosis.suspect) ? CaseOutcome::fail : CaseOutcome::inconclusive;
        result.detail = diagnosis.reason;
    }
    context.sink.add(result);
}

void add_vendor_cases(const CheckContext& context, Shape shape) {
    const Problem problem(context, shape);
    const Multiplier vendor{context.device};
    const Factor b = problem.b.factor();
    const Output whole = guarded_product(vendor, problem.a.factor(), b);
    context.sink.add(as_observation(equality_case("repeat, " + shape.name(), {"launch 1", whole},
                                                  {"launch 2", guarded_product(vendor, problem.a.factor(), b)},
                                                  "Two launches gave the same bits.")));

    const SideLaunch launch = [&](Side side, const Factor& a, const Factor& weights) {
        return side == Side::first ? guarded_product(vendor, a, weights) : in_whole_batch(vendor, problem, a, weights);
    };
    for (const int rows : {1, 8, 128}) {
        const Output few = guarded_product(vendor, problem.a.factor().some_rows({0, rows}), b);
        const Output same_rows = first_rows(whole, rows);
        const Arm first{fmt::format("M={}", rows), few};
        const Arm second{fmt::format("M={}", shape.m), same_rows};
        const std::string which = rows == 1 ? "row 0" : fmt::format("rows 0 to {}", rows - 1);
        Case result = equality_case(fmt::format("{}, {} against {}", which, first.name, second.name), first, second,
                                    "Both batch sizes gave the same bits.");
        if (!result.diagnosis_json.empty()) {
            const Arithmetic arithmetic = vendor_arithmetic(context.backend);
            result.diagnosis_json = diagnosis_text(
                diagnose_product(context, problem, pair_of(first, second), {arithmetic, arithmetic}, launch));
        }
        context.sink.add(as_observation(result));
    }
}

} // namespace nightjar::runner::gemm_check

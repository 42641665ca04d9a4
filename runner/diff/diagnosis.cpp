#include "runner/diff/diagnosis.h"

#include "runner/diff/mismatches.h"
#include "runner/diff/oracle.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace nightjar::runner {
namespace {

using Failures = PerSide<std::optional<Counterexample>>;

Mismatches compare_outputs(const OutputPair& outputs) {
    const MatrixView& first = outputs.first.values;
    const MatrixView& second = outputs.second.values;
    if (first.rows != second.rows || first.columns != second.columns || first.dtype != second.dtype)
        throw std::invalid_argument("the outputs to diagnose differ in shape or type");
    return find_mismatches(first, second);
}

std::vector<std::string> comparison_evidence(const Mismatches& found, const OutputPair& outputs) {
    std::vector<std::string> evidence{
        fmt::format("{} of {} values differ in their bits.", found.differing, outputs.first.values.size())};
    if (found.differing_finite > 0)
        evidence.push_back(fmt::format("Finite values differ by at most {:.6g}, and by at most {} ULP of {}.",
                                       found.max_abs, found.max_ulp, label_of(outputs.first.values.dtype)));
    if (found.signed_zeros > 0)
        evidence.push_back(fmt::format("Differences that are only the sign of a zero: {}.", found.signed_zeros));
    if (found.nan_payloads > 0)
        evidence.push_back(fmt::format("Differences that are only the bits of a NaN: {}.", found.nan_payloads));
    for (const Side side : both_sides) {
        const std::size_t nans = found.nans[side].count;
        if (nans + found.infinities[side] > 0)
            evidence.push_back(fmt::format(
                "{} holds {} NaN and {} infinite values{}.", quoted_name(outputs, side), nans, found.infinities[side],
                nans > 0 && outputs.prefilled_with_nan ? "; it was filled with NaN before the launch" : ""));
    }
    return evidence;
}

/// Everything but the verdict and its reason.
Diagnosis measured(const Mismatches& found, const OutputPair& outputs) {
    const MatrixView& values = outputs.first.values;
    Diagnosis diagnosis;
    diagnosis.differing = found.differing;
    diagnosis.total = values.size();
    diagnosis.max_abs = found.max_abs;
    diagnosis.max_ulp = found.max_ulp;
    diagnosis.evidence = comparison_evidence(found, outputs);
    diagnosis.pattern = describe_pattern(found, outputs);
    diagnosis.first = outputs.first.name;
    diagnosis.second = outputs.second.name;
    diagnosis.dtype = values.dtype;
    diagnosis.rows = values.rows;
    diagnosis.columns = values.columns;
    diagnosis.map = found.map;
    diagnosis.ulp_histogram = found.ulp_histogram;
    return diagnosis;
}

/// Makes the verdict a defect if either side has a counterexample, and says whether it did.
bool convict(Diagnosis& diagnosis, const Failures& failures, const OutputPair& outputs) {
    const auto& example = failures.first ? failures.first : failures.second;
    if (!example)
        return false;
    diagnosis.verdict = DiffVerdict::defect;
    diagnosis.suspect = suspect_among(failures.first.has_value(), failures.second.has_value());
    diagnosis.counterexample = example;
    diagnosis.doubted.reset();

    const std::string name = quoted_name(outputs, example->side);
    std::string who = name + " is wrong: it";
    if (diagnosis.suspect == Suspect::both)
        who = fmt::format("Both are wrong{}: {}", diagnosis.differing == 0 ? ", though they agree" : "", name);
    std::string why = fmt::format("where {} give {:.9g}", example->inputs, example->exact);
    if (example->inputs.empty())
        why = outputs.prefilled_with_nan ? "where a finite value was due" : "where the other side is finite";
    else if (example->low < example->high)
        why += fmt::format(" and the declared arithmetic allows {:.9g} to {:.9g}", example->low, example->high);
    diagnosis.reason = fmt::format("{} has {:.9g} at row {}, column {}, {}.", who, example->observed, example->row,
                                   example->column, why);
    return true;
}

std::string identical_reason(const Mismatches& found, std::size_t total) {
    if (total == 0)
        return "Both are empty.";
    const std::size_t non_finite = found.nans.first.count + found.infinities.first;
    return fmt::format("All {} values have the same bits{}.", total,
                       non_finite > 0 ? fmt::format(", {} of them NaN or infinite", non_finite) : "");
}

std::string undecided_reason(const Mismatches& found) {
    if (found.signed_zeros + found.nan_payloads == found.differing)
        return "The values are equal as numbers: only the signs of zeros or the bits of NaNs differ.";
    return fmt::format("{} value{}, and without the inputs neither rounding nor a defect can be shown.",
                       found.differing, found.differing == 1 ? " differs" : "s differ");
}

std::string rounding_reason(const Diagnosis& diagnosis, const OracleFindings& findings, bool exact_rerun_passed) {
    std::string reason = "The differences are consistent with rounding order: both sides lie inside the error bound";
    if (findings.sampled())
        reason += fmt::format(" on the {} rows judged", findings.judgement.rows);
    if (exact_rerun_passed)
        reason += ", and both are exact on integer inputs";
    if (diagnosis.doubted == Suspect::both)
        reason += ", but both err by more than rounding usually does";
    else if (diagnosis.doubted)
        reason += fmt::format(
            ", but {} errs by more than rounding usually does",
            quoted_name(findings.outputs, diagnosis.doubted == Suspect::first ? Side::first : Side::second));
    else if (findings.bound_is_vacuous() && !exact_rerun_passed)
        reason += ", which is too wide here to show much";
    return reason + '.';
}

OracleFindings consult_oracle(const OutputPair& outputs, const Mismatches& found, const DeclaredProduct& product) {
    const MatrixView& first = outputs.first.values;
    if (product.lhs.rows != first.rows || product.rhs.columns != first.columns ||
        product.lhs.columns != product.rhs.rows)
        throw std::invalid_argument("the inputs' shapes do not give the outputs'");
    const Dtype rounded_to = narrowest_type({first, outputs.second.values});
    const OperandFacts rhs = examine_operand(product.rhs);
    const PerSide<ErrorBound> bounds = bounds_for(product, rhs);
    return {outputs, product, rounded_to, bounds,
            judge_against_oracle(outputs, found, product, bounds, rhs.all_finite, {rounded_to, false})};
}

Diagnosis diagnose_product(const OutputPair& outputs, const DeclaredProduct& product, const ExactRerun* rerun) {
    const Mismatches found = compare_outputs(outputs);
    const OracleFindings findings = consult_oracle(outputs, found, product);
    const auto& [first, second] = findings.judgement.sides;
    Diagnosis diagnosis = measured(found, outputs);
    std::ranges::move(oracle_evidence(findings), std::back_inserter(diagnosis.evidence));
    diagnosis.first_error = first.relative_error();
    diagnosis.second_error = second.relative_error();
    diagnosis.doubted = suspect_among(first.implausible > 0, second.implausible > 0);

    Failures failures{first.worst, second.worst};
    const bool reran = rerun != nullptr && !(first.worst && second.worst) && diagnosis.total * product.lhs.columns > 0;
    if (reran) {
        ExactRerunResult exact = rerun_on_exact_inputs(outputs, product, *rerun);
        std::ranges::move(exact.evidence, std::back_inserter(diagnosis.evidence));
        for (const Side side : both_sides)
            failures[side] = failures[side] ? failures[side] : exact.failures[side];
    }
    if (convict(diagnosis, failures, outputs))
        return diagnosis;

    if (found.differing == 0) {
        diagnosis.reason = identical_reason(found, diagnosis.total);
    } else if (first.overflowed + second.overflowed > 0) {
        diagnosis.verdict = DiffVerdict::undecided;
        diagnosis.reason = "Some values are not finite where the declared accumulator can overflow, and no bound holds "
                           "there.";
    } else {
        diagnosis.verdict = DiffVerdict::rounding;
        diagnosis.reason = rounding_reason(diagnosis, findings, reran);
    }
    return diagnosis;
}

} // namespace

Diagnosis diagnose(const OutputPair& outputs) {
    const Mismatches found = compare_outputs(outputs);
    Diagnosis diagnosis = measured(found, outputs);
    Failures failures{};
    for (const Side side : both_sides) {
        const bool stale = outputs.prefilled_with_nan && found.nans[side].count > 0;
        const Sightings& wrong = stale ? found.nans[side] : found.alone_non_finite[side];
        if (wrong.count > 0) {
            const auto [row, column] = wrong.first;
            failures[side] = {side, row, column, output_of(outputs, side).values.at(row, column), NAN, NAN, NAN, ""};
        }
    }
    if (convict(diagnosis, failures, outputs)) {
        if (!outputs.prefilled_with_nan)
            diagnosis.evidence.emplace_back("The side that is not finite is taken for the wrong one, which presumes "
                                            "that the true result is finite.");
        return diagnosis;
    }
    diagnosis.verdict = found.differing == 0 ? DiffVerdict::identical : DiffVerdict::undecided;
    diagnosis.reason = found.differing == 0 ? identical_reason(found, diagnosis.total) : undecided_reason(found);
    return diagnosis;
}

Diagnosis diagnose(const OutputPair& outputs, const DeclaredProduct& product) {
    return diagnose_product(outputs, product, nullptr);
}

Diagnosis diagnose(const OutputPair& outputs, const DeclaredProduct& product, const ExactRerun& rerun) {
    return diagnose_product(outputs, product, &rerun);
}

Arithmetic Arithmetic::tree(Accumulator accumulator, std::size_t k, std::size_t leaf_width) {
    const std::size_t width = std::max<std::size_t>(leaf_width, 1);
    const std::size_t leaves = (k + width - 1) / width;
    return {accumulator, width, 1 + std::countr_zero(std::bit_ceil(leaves))};
}

Arithmetic Arithmetic::bf16_slices(Accumulator accumulator, int count) {
    return {accumulator, 0, count};
}

} // namespace nightjar::runner

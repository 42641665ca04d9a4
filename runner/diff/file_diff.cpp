#include "runner/diff/file_diff.h"

#include <fmt/core.h>

#include <filesystem>
#include <limits>

namespace nightjar::runner {
namespace {

/// File names alone where they tell the two apart, since they stand in every sentence.
std::pair<std::string, std::string> short_names(const std::string& first, const std::string& second) {
    const std::string first_name = std::filesystem::path(first).filename();
    const std::string second_name = std::filesystem::path(second).filename();
    return first_name == second_name ? std::pair(first, second) : std::pair(first_name, second_name);
}

void require_alike(const FileDiff& files, const Tensor& first, const Tensor& second) {
    if (first.shape != second.shape)
        throw TensorError(fmt::format("the shapes differ: {} is {}, but {} is {}", files.first, shape_text(first.shape),
                                      files.second, shape_text(second.shape)));
    if (first.dtype != second.dtype)
        throw TensorError(fmt::format("the types differ: {} is {}, but {} is {}; convert one of them", files.first,
                                      label_of(first.dtype), files.second, label_of(second.dtype)));
}

/// As NumPy's matmul: A is [..., K], and B is [K, N] or a vector of K. Nothing if they cannot be multiplied.
std::optional<TensorShape> shape_of_product(const TensorShape& lhs, const TensorShape& rhs) {
    if (lhs.empty() || rhs.empty() || rhs.size() > 2 || lhs.back() != rhs.front())
        return std::nullopt;
    TensorShape shape(lhs.begin(), lhs.end() - 1);
    if (rhs.size() == 2)
        shape.push_back(rhs.back());
    return shape;
}

Diagnosis diagnose_as_product(const FileDiff& files, const std::string& lhs_source, const std::string& rhs_source,
                              OutputPair outputs, const TensorShape& output_shape) {
    const TensorChoice choice{.integers_as = files.choice.integers_as};
    const Tensor lhs = load_tensor(lhs_source, choice);
    const Tensor rhs = load_tensor(rhs_source, choice);
    if (shape_of_product(lhs.shape, rhs.shape) != output_shape)
        throw TensorError(fmt::format("{} is {} and {} is {}, which are not the [M, K] and [K, N] of the outputs' {}",
                                      lhs_source, shape_text(lhs.shape), rhs_source, shape_text(rhs.shape),
                                      shape_text(output_shape)));

    DeclaredProduct product{.lhs = lhs.as_matrix(),
                            .rhs = rhs.as_matrix(),
                            .first_arithmetic = {files.accumulator.value_or(Accumulator::fp32)},
                            .oracle_budget = std::numeric_limits<std::size_t>::max()};
    if (rhs.shape.size() == 1) {
        product.rhs = product.rhs.transposed();
        for (MatrixView* values : {&outputs.first.values, &outputs.second.values})
            *values = {values->data, values->dtype, product.lhs.rows, 1};
    }
    Diagnosis diagnosis = diagnose(outputs, product);
    if (diagnosis.verdict == DiffVerdict::defect && !files.accumulator)
        diagnosis.evidence.emplace_back("FP32 accumulation was assumed. If the kernel is meant to use TF32 or to keep "
                                        "partial sums in BF16 or FP16, declare that with --accumulate.");
    return diagnosis;
}

} // namespace

Diagnosis diagnose_files(const FileDiff& files) {
    const Tensor first = load_tensor(files.first, files.choice);
    const Tensor second = load_tensor(files.second, files.choice);
    require_alike(files, first, second);
    const auto [first_name, second_name] = short_names(files.first, files.second);
    const OutputPair outputs{{first_name, first.as_matrix()}, {second_name, second.as_matrix()}};

    Diagnosis diagnosis = files.lhs && files.rhs
                              ? diagnose_as_product(files, *files.lhs, *files.rhs, outputs, first.shape)
                              : diagnose(outputs);
    if (first.shape.size() > 2)
        diagnosis.evidence.push_back(fmt::format("The shape {} is read as {} rows of {} columns.",
                                                 shape_text(first.shape), diagnosis.rows, diagnosis.columns));
    return diagnosis;
}

} // namespace nightjar::runner

#pragma once

#include "runner/backends/device.h"

namespace nightjar::runner {

/// The three products of out = in W', for `rows` rows and a matrix W that is stored [outputs, inputs].
struct Linear {
    Device& device;
    int rows;
    int inputs;
    int outputs;

    void forward(std::span<Bf16> out, std::span<const Bf16> in, std::span<const Bf16> matrix,
                 bool accumulate = false) const {
        device.matmul({.m = rows,
                       .n = outputs,
                       .k = inputs,
                       .a = {in.data(), inputs},
                       .b = {matrix.data(), inputs},
                       .c = {out.data(), outputs},
                       .transpose_b = true,
                       .accumulate = accumulate});
    }

    void backward_to_input(std::span<Bf16> in_gradient, std::span<const Bf16> out_gradient,
                           std::span<const Bf16> matrix, bool accumulate = false) const {
        device.matmul({.m = rows,
                       .n = inputs,
                       .k = outputs,
                       .a = {out_gradient.data(), outputs},
                       .b = {matrix.data(), inputs},
                       .c = {in_gradient.data(), inputs},
                       .accumulate = accumulate});
    }

    void backward_to_matrix(std::span<Bf16> matrix_gradient, std::span<const Bf16> out_gradient,
                            std::span<const Bf16> in) const {
        device.matmul({.m = outputs,
                       .n = inputs,
                       .k = rows,
                       .a = {out_gradient.data(), outputs},
                       .b = {in.data(), inputs},
                       .c = {matrix_gradient.data(), inputs},
                       .transpose_a = true});
    }
};

} // namespace nightjar::runner

#include "runner/workloads/gradient_agreement.h"

#include <fmt/core.h>

#include <cmath>

namespace nightjar::runner {
namespace {

double relative_distance(std::span<const Bf16> got, std::span<const Bf16> want) {
    double error_squares = 0;
    double want_squares = 0;
    for (std::size_t i = 0; i < want.size(); ++i) {
        const double expected = widen(want[i]);
        error_squares += (widen(got[i]) - expected) * (widen(got[i]) - expected);
        want_squares += expected * expected;
    }
    return error_squares == 0 ? 0 : std::sqrt(error_squares / want_squares);
}

} // namespace

double gradient_bound(int blocks) {
    return bf16_unit_roundoff * std::sqrt(2.0 * (12 * blocks + 4));
}

Check check_gradients(const ParameterLayout& layout, int blocks, std::span<const Bf16> got,
                      std::span<const Bf16> want) {
    double worst = -1;
    std::string worst_name;
    std::size_t unit_start = 0;
    for (const ParameterUnit& unit : layout) {
        for (const ParameterTensor& tensor : unit.tensors) {
            const Slice slice{unit_start + tensor.slice.offset, tensor.slice.size};
            const double distance = relative_distance(part_of(got, slice), part_of(want, slice));
            if (std::isnan(distance) || distance > worst) {
                worst = distance;
                worst_name = unit.name + ", " + tensor.name;
            }
        }
        unit_start += unit.size;
    }
    return {.name = "agrees with the CPU",
            .passed = worst <= gradient_bound(blocks),
            .detail = fmt::format("Of the first step's gradients, that of {} is furthest from the CPU's: {:.2f}%, with "
                                  "{:.2f}% allowed.",
                                  worst_name, 100 * worst, 100 * gradient_bound(blocks)),
            .fault = Fault::corruption};
}

} // namespace nightjar::runner

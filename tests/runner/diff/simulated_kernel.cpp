#include "tests/runner/diff/simulated_kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

namespace nightjar::runner {
namespace {

constexpr std::size_t step_depth = 16;
constexpr std::size_t leaf_depth = 32;
constexpr int slice_count = 4;

/// A product that is not zero. Leaving the others out changes no sum, and makes sparse launches quick.
struct Term {
    std::size_t k;
    float value;
};
using Terms = std::span<const Term>;

Terms within(Terms terms, std::size_t first, std::size_t end) {
    return {std::ranges::lower_bound(terms, first, {}, &Term::k), std::ranges::lower_bound(terms, end, {}, &Term::k)};
}

template <typename Add>
float running_sum(Terms terms, Add add) {
    float sum = 0;
    for (const Term& term : terms)
        sum = add(sum, term.value);
    return sum;
}

float fp32_sum(Terms terms) {
    return running_sum(terms, std::plus());
}

float add_truncating(float sum, float term) {
    constexpr std::uint64_t beyond_fp32 = (std::uint64_t{1} << 29U) - 1;
    const double exact = static_cast<double>(sum) + term;
    return static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) & ~beyond_fp32));
}

float add_in_bf16(float sum, float term) {
    return round_to_bf16(sum + term);
}

float add_in_fp16(float sum, float term) {
    return static_cast<float>(round_to(Dtype::fp16, static_cast<double>(sum) + term));
}

float pairwise_sum(Terms terms) {
    const std::size_t half = terms.size() / 2;
    return half < 2 ? fp32_sum(terms) : pairwise_sum(terms.first(half)) + pairwise_sum(terms.subspan(half));
}

float bf16_tree_sum(Terms terms, std::size_t first, std::size_t end) {
    if (terms.empty() || end - first <= leaf_depth)
        return round_to_bf16(fp32_sum(terms));
    const std::size_t middle = std::midpoint(first, end);
    return add_in_bf16(bf16_tree_sum(within(terms, first, middle), first, middle),
                       bf16_tree_sum(within(terms, middle, end), middle, end));
}

float bf16_steps_sum(Terms terms) {
    float sum = 0;
    for (std::size_t i = 0; i < terms.size(); ++i) {
        const bool ends_step = i + 1 == terms.size() || terms[i + 1].k / step_depth != terms[i].k / step_depth;
        sum = ends_step ? add_in_bf16(sum, terms[i].value) : sum + terms[i].value;
    }
    return sum;
}

using Slices = std::vector<std::pair<std::size_t, std::size_t>>;

Slices random_slices(std::size_t depth, std::mt19937& engine) {
    std::vector<std::size_t> cuts{0, depth};
    while (cuts.size() <= slice_count)
        cuts.push_back(engine() % depth);
    std::ranges::sort(cuts);
    Slices slices;
    for (std::size_t i = 0; i < slice_count; ++i)
        slices.insert(slices.begin() + static_cast<std::ptrdiff_t>(engine() % (i + 1)), {cuts[i], cuts[i + 1]});
    return slices;
}

float scaled_sum(const SimulatedKernel& kernel, Terms terms, const Slices& slices, const CodedWeights& weights) {
    const float scale = weights.global_scale;
    if (kernel.fault == PlantedFault::bf16_between_steps)
        return scale * bf16_steps_sum(terms);
    float sum = 0;
    switch (kernel.fault == PlantedFault::bf16_accumulator ? SumOrder::bf16_running : kernel.order) {
    case SumOrder::ascending: return scale * fp32_sum(terms);
    case SumOrder::pairwise: return scale * pairwise_sum(terms);
    case SumOrder::truncating: return scale * running_sum(terms, add_truncating);
    case SumOrder::bf16_tree: return scale * bf16_tree_sum(terms, 0, weights.shape.k);
    case SumOrder::bf16_running: return scale * running_sum(terms, add_in_bf16);
    case SumOrder::fp16_running: return scale * running_sum(terms, add_in_fp16);
    case SumOrder::reversed:
        for (std::size_t i = terms.size(); i-- > 0;)
            sum += terms[i].value;
        return scale * sum;
    case SumOrder::other_cuts:
        for (const auto& [first, end] : slices)
            sum += fp32_sum(within(terms, first, end));
        return scale * sum;
    case SumOrder::bf16_slices:
        for (const auto& [first, end] : slices)
            sum = add_in_bf16(sum, round_to_bf16(scale * fp32_sum(within(terms, first, end))));
    }
    return sum;
}

/// The kernel's own decoder, which shares nothing with `CodedWeights::decoded`.
float fetch_weight(const CodedWeights& weights, std::size_t column, std::size_t k, PlantedFault fault) {
    const std::size_t index = column * weights.shape.k + k;
    const bool high_nibble = (k % 2 == 1) != (fault == PlantedFault::swapped_nibbles);
    const unsigned code = weights.codes[index / 2] >> (high_nibble ? 4U : 0U);
    const unsigned exponent = code >> 1U & 3U;
    const auto halves = static_cast<int>(exponent == 0 ? code & 1U : (2U + (code & 1U)) << (exponent - 1));
    const std::size_t group = index / step_depth + (fault == PlantedFault::shifted_scale ? 1 : 0);
    const int sign = 1 - static_cast<int>(code >> 2U & 2U);
    return static_cast<float>(sign * halves) / 2 * weights.scales[group < weights.scales.size() ? group : 0];
}

/// How often each k is added.
std::vector<float> multiplicities(PlantedFault fault, std::size_t depth, std::mt19937& engine) {
    std::vector<float> times(depth, 1);
    const auto set_somewhere = [&](std::size_t length, float count) {
        std::ranges::fill(std::span(times).subspan(engine() % (depth / length) * length, length), count);
    };
    if (fault == PlantedFault::dropped_step)
        set_somewhere(step_depth, 0);
    if (fault == PlantedFault::dropped_term)
        set_somewhere(1, 0);
    if (fault == PlantedFault::doubled_slice)
        set_somewhere(depth / 8, 2);
    return times;
}

CodedWeights random_codes(ProductShape shape, float global_scale, std::mt19937& engine) {
    CodedWeights weights{shape, std::vector<std::uint8_t>(shape.n * shape.k / 2),
                         std::vector<float>(shape.n * shape.k / step_depth), global_scale};
    std::ranges::generate(weights.codes, [&engine] { return static_cast<std::uint8_t>(engine()); });
    return weights;
}

} // namespace

CodedWeights CodedWeights::random(ProductShape shape, std::mt19937& engine) {
    CodedWeights weights = random_codes(shape, 0.37F, engine);
    // E4M3 values over 13 binades.
    for (float& scale : weights.scales) {
        const auto significand = static_cast<float>(8 + engine() % 8);
        scale = std::ldexp(significand, static_cast<int>(engine() % 13) - 12);
    }
    return weights;
}

CodedWeights CodedWeights::exact(ProductShape shape, std::mt19937& engine) {
    CodedWeights weights = random_codes(shape, 0.25F, engine);
    std::ranges::generate(weights.scales, [&engine] { return static_cast<float>(1 + engine() % 2); });
    return weights;
}

std::vector<float> CodedWeights::decoded() const {
    constexpr std::array<float, 16> e2m1{0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6};
    std::vector<float> values;
    for (const std::uint8_t pair : codes) {
        const float scale = scales[values.size() / step_depth];
        values.insert(values.end(), {e2m1.at(pair % 16) * scale, e2m1.at(pair / 16) * scale});
    }
    return values;
}

Arithmetic SimulatedKernel::declared(std::size_t k) const {
    switch (order) {
    case SumOrder::truncating: return {Accumulator::tensor_core};
    case SumOrder::bf16_tree: return Arithmetic::tree(Accumulator::fp32, k, leaf_depth);
    case SumOrder::bf16_slices: return Arithmetic::bf16_slices(Accumulator::fp32, slice_count);
    case SumOrder::bf16_running: return {Accumulator::bf16};
    case SumOrder::fp16_running: return {Accumulator::fp16};
    default: return {Accumulator::fp32};
    }
}

std::vector<Bf16> SimulatedKernel::run(const std::vector<Bf16>& lhs, const CodedWeights& weights) const {
    const auto [rows, depth, columns] = weights.shape;
    std::mt19937 engine(seed);
    const Slices slices = random_slices(depth, engine);
    const std::vector<float> times = multiplicities(fault, depth, engine);

    std::vector<Bf16> output;
    std::vector<Term> activations;
    std::vector<Term> terms;
    for (std::size_t row = 0; row < rows; ++row) {
        activations.clear();
        for (std::size_t k = 0; k < depth; ++k) {
            if (const float value = widen(lhs[row * depth + k]) * times[k]; value != 0)
                activations.push_back({k, value});
        }
        for (std::size_t column = 0; column < columns; ++column) {
            terms = activations;
            for (Term& term : terms)
                term.value *= fetch_weight(weights, column, term.k, fault);
            output.push_back(narrow(scaled_sum(*this, terms, slices, weights)));
        }
    }
    // The last few outputs keep what the buffer held: plausible results, but of other inputs.
    if (fault == PlantedFault::stale_tail) {
        const auto stale = static_cast<std::ptrdiff_t>(1 + engine() % 8);
        std::copy_n(output.begin(), stale, output.end() - stale);
    }
    return output;
}

} // namespace nightjar::runner

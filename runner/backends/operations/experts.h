#pragma once

// A mixture of experts around the experts' own products. A slot is a row of the experts' input and output.

#include "runner/backends/operations/team.h"

#include <cstdint>

namespace nightjar::runner::operations {

struct Routing {
    std::size_t tokens;
    std::size_t hidden;
    std::size_t experts;
    std::size_t routes;

    const Bf16* router;      ///< [expert, hidden]
    const Bf16* shared_gate; ///< [hidden]
    std::int32_t* chosen;    ///< [token, route], the best first.
    float* weights;          ///< [token, route]
    Bf16* shared_logits;     ///< [token]

    std::size_t items() const { return tokens; }
};

struct Route : Routing {
    const Bf16* in;
    float* logits; ///< [token, expert], used up by the choice.

    NIGHTJAR_ON_DEVICE void choose(float* row, std::int32_t* ids, float* shares, float top) const {
        const float total = pair_tree(experts, [&](std::size_t expert) { return expf(row[expert] - top); }, Add{});
        for (std::size_t route = 0; route < routes; ++route) {
            std::size_t best = 0;
            for (std::size_t expert = 1; expert < experts; ++expert)
                best = row[expert] > row[best] ? expert : best;
            ids[route] = static_cast<std::int32_t>(best);
            shares[route] = expf(row[best] - top) / total;
            row[best] = -INFINITY;
        }
        const float kept = pair_tree(routes, [&](std::size_t route) { return shares[route]; }, Add{});
        for (std::size_t route = 0; route < routes; ++route)
            shares[route] /= kept;
    }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        const auto logit = [&](const Bf16* weight) {
            return sum(team, hidden, [&](std::size_t i) { return widen(in[token * hidden + i]) * widen(weight[i]); });
        };
        float* row = logits + token * experts;
        for (std::size_t expert = 0; expert < experts; ++expert)
            store(team, row[expert], logit(router + expert * hidden));
        store(team, shared_logits[token], narrow(logit(shared_gate)));
        const float top = largest(team, experts, [&](std::size_t expert) { return row[expert]; });
        team.each(1, [&](std::size_t) { choose(row, chosen + token * routes, weights + token * routes, top); });
    }
};

/// SiLU(gate) * up, rounded once.
struct ActivateExperts {
    Bf16* out;
    const Bf16* gate;
    const Bf16* up;
    std::size_t slots;
    std::size_t width;

    std::size_t items() const { return slots; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t slot) const {
        const std::size_t start = slot * width;
        team.each(width,
                  [&](std::size_t i) { out[start + i] = narrow(silu(widen(gate[start + i])) * widen(up[start + i])); });
    }
};

struct ExpertResults : Routing {
    const std::size_t* slots; ///< [token, route]
    const Bf16* routed;       ///< [slot, hidden]
    const Bf16* shared;       ///< [token, hidden]

    NIGHTJAR_ON_DEVICE float shared_weight(std::size_t token) const {
        return round_to_bf16(sigmoid(widen(shared_logits[token])));
    }
};

struct MixExperts : ExpertResults {
    Bf16* out;

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        team.each(hidden, [&](std::size_t i) {
            float total = 0;
            for (std::size_t route = token * routes; route < (token + 1) * routes; ++route) {
                // Volatile, so that no compiler fuses the product with the sum.
                const volatile float term = weights[route] * widen(routed[slots[route] * hidden + i]);
                total += term;
            }
            const float from_shared = round_to_bf16(widen(shared[token * hidden + i]) * shared_weight(token));
            out[token * hidden + i] = narrow(round_to_bf16(total) + from_shared);
        });
    }
};

struct MixExpertsBackward : ExpertResults {
    const Bf16* out_gradient;
    Bf16* routed_gradient;
    Bf16* shared_gradient;
    float* weight_gradient; ///< [token, route]
    Bf16* in_gradient;      ///< Gets the part that passes through the router and the shared gate.

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        const auto given = [&](std::size_t i) { return widen(out_gradient[token * hidden + i]); };
        const auto back_through_weight = [&](const Bf16* result, Bf16* gradient, float weight) {
            team.each(hidden, [&](std::size_t i) { gradient[i] = narrow(weight * given(i)); });
            return sum(team, hidden, [&](std::size_t i) { return given(i) * widen(result[i]); });
        };
        const float of_shared_logit =
            back_through_weight(shared + token * hidden, shared_gradient + token * hidden, shared_weight(token)) *
            sigmoid_slope(widen(shared_logits[token]));
        float mean = 0;
        for (std::size_t route = token * routes; route < (token + 1) * routes; ++route) {
            const std::size_t row = slots[route] * hidden;
            const float of_weight = back_through_weight(routed + row, routed_gradient + row, weights[route]);
            store(team, weight_gradient[route], of_weight);
            mean += weights[route] * of_weight;
        }
        // Once divided by their sum, the weights are the softmax of the chosen logits alone.
        team.each(hidden, [&](std::size_t i) {
            float total = of_shared_logit * widen(shared_gate[i]);
            for (std::size_t route = token * routes; route < (token + 1) * routes; ++route) {
                const auto expert = static_cast<std::size_t>(chosen[route]);
                total += weights[route] * (weight_gradient[route] - mean) * widen(router[expert * hidden + i]);
            }
            in_gradient[token * hidden + i] = narrow(total);
        });
    }
};

/// Adds the rows of each token's slots in BF16, in the order given.
struct SumSlots {
    Bf16* out;
    const Bf16* rows;
    const std::size_t* slots; ///< [token, route]
    std::size_t tokens;
    std::size_t routes;
    std::size_t width;

    std::size_t items() const { return tokens; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        team.each(width, [&](std::size_t i) {
            float total = 0;
            for (std::size_t route = token * routes; route < (token + 1) * routes; ++route)
                total = round_to_bf16(total + widen(rows[slots[route] * width + i]));
            out[token * width + i] = narrow(total);
        });
    }
};

} // namespace nightjar::runner::operations

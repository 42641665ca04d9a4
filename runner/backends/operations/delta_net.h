#pragma once

#include "runner/backends/operations/team.h"

// The gated delta net between its projections, in the order of use. Two value heads share each key head.

namespace nightjar::runner::operations {

/// One rank's tensors. All but the weights start with the token.
struct DeltaNet {
    static constexpr std::size_t taps = 4;

    std::size_t tokens;
    std::size_t key_heads;
    std::size_t width;

    const Bf16* filters;   ///< [channel, tap]
    const Bf16* log_rates; ///< The model's A_log.
    const Bf16* step_biases;
    const Bf16* norm_weight;
    const Bf16* projected; ///< For each key head: q, k, two v, two z.
    const Bf16* gates;     ///< For each key head: two b, two a.

    float* convolved; ///< [channel]: all q, all k, all v.
    Bf16* mixed;      ///< Its SiLU.
    float* units;     ///< All q, all k, normalised.
    float* strengths; ///< [value head]: beta.
    float* decays;    ///< [value head]: exp(g).
    float* states;    ///< [value head, value, key], after the token.
    float* surprises; ///< [value head, value]: v - S k.
    Bf16* read;       ///< [value head, value]: S q.
    Bf16* out;

    NIGHTJAR_HOST_DEVICE std::size_t value_heads() const { return 2 * key_heads; }
    NIGHTJAR_HOST_DEVICE std::size_t channels() const { return 4 * key_heads * width; }

    // `head` counts value heads across all tokens: token * value_heads() + value head.
    NIGHTJAR_ON_DEVICE std::size_t b_index(std::size_t head) const { return head / 2 * 4 + head % 2; }
    NIGHTJAR_ON_DEVICE std::size_t a_index(std::size_t head) const { return b_index(head) + 2; }
    NIGHTJAR_ON_DEVICE std::size_t z_index(std::size_t head) const { return (head / 2 * 6 + 4 + head % 2) * width; }
    NIGHTJAR_ON_DEVICE std::size_t v_index(std::size_t head) const {
        return head / value_heads() * channels() + (value_heads() + head % value_heads()) * width;
    }
    NIGHTJAR_ON_DEVICE const float* query(std::size_t head) const {
        return units + (head / value_heads() * 2 * key_heads + head % value_heads() / 2) * width;
    }
    NIGHTJAR_ON_DEVICE const float* key(std::size_t head) const { return query(head) + key_heads * width; }

    /// The state as the head's token finds it. `element` is value * width + key.
    NIGHTJAR_ON_DEVICE float decayed_state(std::size_t head, std::size_t element) const {
        return head < value_heads() ? 0 : decays[head] * states[(head - value_heads()) * width * width + element];
    }
    NIGHTJAR_ON_DEVICE float rate(std::size_t head) const { return expf(widen(log_rates[head % value_heads()])); }
    NIGHTJAR_ON_DEVICE float raw_step(std::size_t head) const {
        return widen(gates[a_index(head)]) + widen(step_biases[head % value_heads()]);
    }

    NIGHTJAR_ON_DEVICE std::size_t projected_index(std::size_t token, std::size_t channel) const {
        const std::size_t part = channel / width;
        const std::size_t first = part < 2 * key_heads ? part % key_heads * 6 + part / key_heads
                                                       : (part - 2 * key_heads) / 2 * 6 + 2 + part % 2;
        return (token * key_heads * 6 + first) * width + channel % width;
    }

    // `unit` counts the q and k heads across all tokens.
    NIGHTJAR_ON_DEVICE bool is_query(std::size_t unit) const { return unit % (2 * key_heads) < key_heads; }
    NIGHTJAR_ON_DEVICE std::size_t mixed_index(std::size_t unit) const {
        return unit / (2 * key_heads) * channels() + unit % (2 * key_heads) * width;
    }
    NIGHTJAR_ON_DEVICE float unit_scale(std::size_t unit) const {
        return is_query(unit) ? 1 / sqrtf(static_cast<float>(width)) : 1;
    }
};

/// The causal convolution with its SiLU, and each head's beta and decay.
struct DeltaMix : DeltaNet {
    std::size_t items() const { return tokens; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        team.each(channels(), [&](std::size_t channel) {
            float total = 0;
            for (std::size_t tap = 0; tap < taps; ++tap) {
                if (const std::size_t age = taps - 1 - tap; age <= token)
                    total +=
                        widen(filters[channel * taps + tap]) * widen(projected[projected_index(token - age, channel)]);
            }
            convolved[token * channels() + channel] = total;
            mixed[token * channels() + channel] = narrow(silu(total));
        });
        team.each(value_heads(), [&](std::size_t i) {
            constexpr float softplus_is_identity_above = 20;
            const std::size_t head = token * value_heads() + i;
            const float raw = raw_step(head);
            strengths[head] = sigmoid(widen(gates[b_index(head)]));
            decays[head] = expf(-rate(head) * (raw > softplus_is_identity_above ? raw : log1pf(expf(raw))));
        });
    }
};

struct DeltaNormalise : DeltaNet {
    std::size_t items() const { return tokens * 2 * key_heads; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t unit) const {
        const Normalised row(team, mixed + mixed_index(unit), width, 1);
        team.each(width, [&](std::size_t i) { units[unit * width + i] = row[i] * unit_scale(unit); });
    }
};

/// The rows of a state do not meet, so each is an item that goes through all tokens.
struct DeltaRecur : DeltaNet {
    std::size_t items() const { return value_heads() * width; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        const std::size_t value = item % width;
        for (std::size_t head = item / width; head < tokens * value_heads(); head += value_heads()) {
            const float* q = query(head);
            const float* k = key(head);
            const std::size_t row = head * width + value;
            float* state = states + row * width;
            const auto before = [&](std::size_t i) { return decayed_state(head, value * width + i); };
            const float surprise =
                widen(mixed[v_index(head) + value]) - sum(team, width, [&](std::size_t i) { return before(i) * k[i]; });
            team.each(width, [&](std::size_t i) { state[i] = before(i) + strengths[head] * surprise * k[i]; });
            store(team, surprises[row], surprise);
            store(team, read[row], narrow(sum(team, width, [&](std::size_t i) { return state[i] * q[i]; })));
        }
    }
};

struct DeltaGatedNorm : DeltaNet {
    std::size_t items() const { return tokens * value_heads(); }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t head) const {
        const Normalised row = rms_normalised(team, read + head * width, width);
        team.each(width, [&](std::size_t i) {
            out[head * width + i] = narrow(row[i] * widen(norm_weight[i]) * silu(widen(projected[z_index(head) + i])));
        });
    }
};

// The gradients of the above, in the order of use.

/// Each is laid out as the tensor that it is the gradient of.
struct DeltaGradients : DeltaNet {
    const Bf16* out_gradient;
    float* read_gradient;
    float* state_gradient;
    float* update_gradient; ///< Of beta * surprise.
    float* mixed_gradient;
    Bf16* projected_gradient;
    Bf16* gates_gradient;

    /// Of `decayed_state`.
    NIGHTJAR_ON_DEVICE float decayed_gradient(std::size_t head, std::size_t value, std::size_t i) const {
        const std::size_t row = head * width + value;
        return state_gradient[row * width + i] - strengths[head] * update_gradient[row] * key(head)[i];
    }
};

struct DeltaGatedNormBackward : DeltaGradients {
    std::size_t items() const { return tokens * value_heads(); }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t head) const {
        const Normalised row = rms_normalised(team, read + head * width, width);
        const auto z = [&](std::size_t i) { return widen(projected[z_index(head) + i]); };
        const auto weighted = [&](std::size_t i) {
            return widen(out_gradient[head * width + i]) * widen(norm_weight[i]);
        };
        row.backward(
            team, [&](std::size_t i) { return weighted(i) * silu(z(i)); },
            [&](std::size_t i, float gradient) {
                read_gradient[head * width + i] = gradient;
                projected_gradient[z_index(head) + i] = narrow(weighted(i) * row[i] * silu_slope(z(i)));
            });
    }
};

struct DeltaRecurBackward : DeltaGradients {
    std::size_t items() const { return value_heads() * width; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t item) const {
        const std::size_t value = item % width;
        for (std::size_t token = tokens; token-- > 0;) {
            const std::size_t head = token * value_heads() + item / width;
            const std::size_t next = head + value_heads();
            const std::size_t row = head * width + value;
            const float* k = key(head);
            float* gradient = state_gradient + row * width;
            team.each(width, [&](std::size_t i) {
                const float later = token + 1 < tokens ? decays[next] * decayed_gradient(next, value, i) : 0;
                gradient[i] = later + read_gradient[row] * query(head)[i];
            });
            store(team, update_gradient[row], sum(team, width, [&](std::size_t i) { return gradient[i] * k[i]; }));
        }
    }
};

/// For q and k, each summed over its two value heads.
struct DeltaNormaliseBackward : DeltaGradients {
    std::size_t items() const { return tokens * 2 * key_heads; }

    NIGHTJAR_ON_DEVICE float term(bool of_query, std::size_t head, std::size_t value, std::size_t i) const {
        const std::size_t row = head * width + value;
        if (of_query)
            return read_gradient[row] * states[row * width + i];
        return strengths[head] * (surprises[row] * state_gradient[row * width + i] -
                                  update_gradient[row] * decayed_state(head, value * width + i));
    }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t unit) const {
        const std::size_t first_head = unit / (2 * key_heads) * value_heads() + unit % key_heads * 2;
        const bool of_query = is_query(unit);
        float* gradient = mixed_gradient + mixed_index(unit);
        team.each(width, [&](std::size_t i) {
            float total = 0;
            for (std::size_t head = first_head; head < first_head + 2; ++head) {
                for (std::size_t value = 0; value < width; ++value)
                    total += term(of_query, head, value, i);
            }
            gradient[i] = total * unit_scale(unit);
        });
        Normalised(team, mixed + mixed_index(unit), width, 1)
            .backward(
                team, [&](std::size_t i) { return gradient[i]; },
                [&](std::size_t i, float result) { gradient[i] = result; });
    }
};

/// For v, b and a.
struct DeltaGatesBackward : DeltaGradients {
    std::size_t items() const { return tokens * value_heads(); }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t head) const {
        const float* update = update_gradient + head * width;
        team.each(width, [&](std::size_t i) { mixed_gradient[v_index(head) + i] = strengths[head] * update[i]; });
        const float of_strength =
            sum(team, width, [&](std::size_t i) { return update[i] * surprises[head * width + i]; });
        const float of_log_decay = sum(team, width * width, [&](std::size_t element) {
            return decayed_gradient(head, element / width, element % width) * decayed_state(head, element);
        });
        store(team, gates_gradient[b_index(head)], narrow(of_strength * sigmoid_slope(widen(gates[b_index(head)]))));
        store(team, gates_gradient[a_index(head)], narrow(-of_log_decay * rate(head) * sigmoid(raw_step(head))));
    }
};

struct DeltaMixBackward : DeltaGradients {
    std::size_t items() const { return tokens; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        team.each(channels(), [&](std::size_t channel) {
            float total = 0;
            for (std::size_t age = 0; age < taps && token + age < tokens; ++age) {
                const std::size_t later = (token + age) * channels() + channel;
                total += widen(filters[channel * taps + taps - 1 - age]) * mixed_gradient[later] *
                         silu_slope(convolved[later]);
            }
            projected_gradient[projected_index(token, channel)] = narrow(total);
        });
    }
};

} // namespace nightjar::runner::operations

#include "runner/kernel_checks/ffn/layer.h"

#include "runner/backends/fixed_tree.h"

#include <cmath>

namespace nightjar::runner::ffn {
namespace {

Extent own_units(const Shard& shard) {
    return Extent{0, shard.shape.intermediate}.share(shard.tp_index(), shard.parallelism.tp);
}

/// One rank's pass. Activations have a row for each token.
class Pass {
public:
    Pass(const Multiplier& multiplier, Gather* gather, const Shard& shard)
        : m_multiplier(multiplier), m_device(multiplier.device), m_gather(gather), m_shard(shard) {}

    Results<DeviceMatrix> run(const Inputs<DeviceMatrix>& in) const {
        const int hidden = m_shard.shape.hidden;
        const DeviceMatrix x = sequence_gathered(in.x);
        DeviceMatrix gate = product(x.factor(), in.gate_weights.factor().transposed(), hidden);
        DeviceMatrix up = product(x.factor(), in.up_weights.factor().transposed(), hidden);
        DeviceMatrix activated = copy(gate);
        m_device.swiglu(activated.values.span(), up.values.span());
        DeviceMatrix y = summed_over_units(activated.factor(), in.down_weights.factor().transposed());

        const DeviceMatrix dy = sequence_gathered(in.dy);
        const DeviceMatrix d_activated = product(dy.factor(), in.down_weights.factor(), hidden);
        m_device.swiglu_backward(gate.values.span(), up.values.span(), d_activated.values.span());
        const DeviceMatrix& d_gate = gate;
        const DeviceMatrix& d_up = up;
        // Each branch is finished across the ranks first: adding them on a rank would be another tree than at TP 1.
        DeviceMatrix dx = summed_over_units(d_gate.factor(), in.gate_weights.factor());
        m_device.add(dx.values.span(), summed_over_units(d_up.factor(), in.up_weights.factor()).values.span());

        const DeviceMatrix all_x = context_gathered(x);
        const DeviceMatrix all_dy = context_gathered(dy);
        return {std::move(y), std::move(dx), weight_gradient(context_gathered(d_gate), all_x),
                weight_gradient(context_gathered(d_up), all_x), weight_gradient(all_dy, context_gathered(activated))};
    }

private:
    DeviceMatrix product(const Factor& a, const Factor& b, int unsharded_k) const {
        DeviceMatrix out = DeviceMatrix::zeros(m_device, a.rows, b.columns);
        m_multiplier.multiply_into(out.values.data(), a, b, unsharded_k);
        return out;
    }

    DeviceMatrix copy(const DeviceMatrix& matrix) const {
        DeviceMatrix out = DeviceMatrix::zeros(m_device, matrix.rows, matrix.columns);
        m_device.copy(out.values.span(), matrix.values.span());
        return out;
    }

    FixedTree group(int size, int own_index, int stride) const {
        return {m_device,
                *m_gather,
                {.size = static_cast<std::size_t>(size),
                 .first = static_cast<std::size_t>(m_shard.rank - own_index * stride),
                 .stride = static_cast<std::size_t>(stride)}};
    }

    FixedTree tp_group() const { return group(m_shard.parallelism.tp, m_shard.tp_index(), 1); }

    DeviceMatrix sequence_gathered(const DeviceMatrix& own) const {
        if (!m_shard.parallelism.sp)
            return copy(own);
        return {own.rows * m_shard.parallelism.tp, own.columns, tp_group().all_gather(own.values)};
    }

    DeviceMatrix context_gathered(const DeviceMatrix& own) const {
        const auto [tp, cp, sp] = m_shard.parallelism;
        if (cp == 1)
            return copy(own);
        return {own.rows * cp, own.columns, group(cp, m_shard.cp_index(), tp).all_gather(own.values)};
    }

    /// A product over the intermediate units, of which this rank has a share.
    DeviceMatrix summed_over_units(const Factor& a, const Factor& b) const {
        DeviceMatrix partial = product(a, b, m_shard.shape.intermediate);
        if (m_shard.parallelism.sp) {
            return {partial.rows / m_shard.parallelism.tp, partial.columns,
                    tp_group().reduce_scatter(partial.values, m_shard.tp_index())};
        }
        if (m_shard.parallelism.tp > 1)
            tp_group().all_reduce(partial.values);
        return partial;
    }

    /// One product over all tokens: a sum of the ranks' own gradients would group them otherwise than CP 1 does.
    DeviceMatrix weight_gradient(const DeviceMatrix& out_gradient, const DeviceMatrix& in) const {
        return product(out_gradient.factor().transposed(), in.factor(), m_shard.shape.tokens);
    }

    const Multiplier& m_multiplier;
    Device& m_device;
    Gather* m_gather;
    const Shard& m_shard;
};

} // namespace

MatrixBlock Shard::activations() const {
    const Extent context = Extent{0, shape.tokens}.share(cp_index(), parallelism.cp);
    return {parallelism.sp ? context.share(tp_index(), parallelism.tp) : context, {0, shape.hidden}};
}

MatrixBlock Shard::gate_or_up_weights() const {
    return {own_units(*this), {0, shape.hidden}};
}

MatrixBlock Shard::down_weights() const {
    return {{0, shape.hidden}, own_units(*this)};
}

Inputs<DeviceMatrix> draw_inputs(Device& device, std::uint32_t seed, const Shard& shard) {
    const auto activations = [&](std::string_view name) {
        return SeededMatrix{seed, name, shard.shape.hidden}.draw(device, shard.activations());
    };
    const auto weights = [&](std::string_view name, int columns, MatrixBlock block) {
        return SeededMatrix{seed, name, columns, 1 / std::sqrt(static_cast<float>(columns))}.draw(device, block);
    };
    return {.x = activations("x"),
            .dy = activations("dy"),
            .gate_weights = weights("Wg", shard.shape.hidden, shard.gate_or_up_weights()),
            .up_weights = weights("Wu", shard.shape.hidden, shard.gate_or_up_weights()),
            .down_weights = weights("Wd", shard.shape.intermediate, shard.down_weights())};
}

Inputs<HostMatrix> download(const Inputs<DeviceMatrix>& inputs) {
    return {inputs.x.download(), inputs.dy.download(), inputs.gate_weights.download(), inputs.up_weights.download(),
            inputs.down_weights.download()};
}

Results<MatrixBlock> result_blocks(const Shard& shard) {
    return {shard.activations(), shard.activations(), shard.gate_or_up_weights(), shard.gate_or_up_weights(),
            shard.down_weights()};
}

Results<DeviceMatrix> forward_and_backward(const Multiplier& multiplier, Gather* gather, const Shard& shard,
                                           const Inputs<DeviceMatrix>& inputs) {
    return Pass(multiplier, gather, shard).run(inputs);
}

} // namespace nightjar::runner::ffn

#include "runner/nn/trainable_model.h"

#include "runner/nn/linear.h"

namespace nightjar::runner {
namespace {

/// Unit 0 is the embedding. Each later one is a matrix and its bias, and the last of them is the head.
class TrainableMlp final : public TrainableModel {
public:
    TrainableMlp(Device& device, const TrainingShape& shape, const Distribution& distribution, std::uint32_t seed)
        : TrainableModel(device, shape, mlp_layout(shape), distribution, seed),
          m_gradient(device, shape.elements(shape.model.width)),
          m_next_gradient(device, shape.elements(shape.model.width)) {
        for (int layer = 0; layer <= shape.model.blocks; ++layer)
            m_inputs.emplace_back(device, shape.elements(shape.model.width));
        for (int layer = 0; layer < shape.model.blocks; ++layer)
            m_before_gelu.emplace_back(device, shape.elements(shape.model.width));
    }

private:
    struct Layer {
        Linear linear;
        Slice matrix;
        Slice bias;
    };

    Layer layer_at(std::size_t index) const {
        const auto& tensors = m_parameters.layout()[index + 1].tensors;
        const Slice bias = tensors[1].slice;
        return {{m_device, m_shape.rows(), m_shape.model.width, static_cast<int>(bias.size)}, tensors[0].slice, bias};
    }

    void compute_logits() override {
        m_device.embed(m_inputs[0].span(), m_parameters.gather(0), m_tokens.span());
        for (std::size_t index = 0; index < m_inputs.size(); ++index) {
            const bool hidden = index < m_before_gelu.size();
            const Layer layer = layer_at(index);
            const auto weights = m_parameters.gather(index + 1);
            const auto out = hidden ? m_before_gelu[index].span() : m_logits.span();
            m_device.repeat_row(out, part_of(weights, layer.bias)); // So that the sum is rounded only once.
            layer.linear.forward(out, m_inputs[index].span(), part_of(weights, layer.matrix), true);
            if (hidden)
                m_device.gelu(m_inputs[index + 1].span(), out);
        }
    }

    void compute_gradients() override {
        auto out_gradient = m_logits_gradient.span();
        for (std::size_t index = m_inputs.size(); index-- > 0;) {
            if (index < m_before_gelu.size())
                m_device.gelu_backward(out_gradient, m_before_gelu[index].span());
            const Layer layer = layer_at(index);
            const auto gradients = m_parameters.gradient_room(index + 1);
            m_device.sum_columns(part_of(gradients, layer.bias), out_gradient);
            layer.linear.backward_to_matrix(part_of(gradients, layer.matrix), out_gradient, m_inputs[index].span());
            layer.linear.backward_to_input(m_next_gradient.span(), out_gradient,
                                           part_of(m_parameters.gather(index + 1), layer.matrix));
            m_parameters.reduce(index + 1);
            std::swap(m_gradient, m_next_gradient);
            out_gradient = m_gradient.span();
        }
        m_device.fill(m_parameters.gradient_room(0), 0);
        m_device.embed_backward(m_parameters.gradient_room(0), out_gradient, m_tokens.span());
        m_parameters.reduce(0);
    }

    std::vector<Buffer<Bf16>> m_inputs;
    std::vector<Buffer<Bf16>> m_before_gelu;
    Buffer<Bf16> m_gradient;
    Buffer<Bf16> m_next_gradient;
};

} // namespace

ParameterLayout mlp_layout(const TrainingShape& shape) {
    const TransformerShape& model = shape.model;
    ParameterLayout layout{{.name = "embedding"}};
    layout.back().add("table", model.vocabulary, model.width, Initial::normal);
    for (int index = 0; index <= model.blocks; ++index) {
        const bool hidden = index < model.blocks;
        const int outputs = hidden ? model.width : model.vocabulary;
        ParameterUnit& unit = layout.emplace_back(ParameterUnit{hidden ? "layer " + std::to_string(index) : "head"});
        unit.add_matrix("matrix", outputs, model.width);
        unit.add("bias", outputs, 1, Initial::uniform);
        unit.tensors.back().inputs = model.width; // A bias is drawn from its matrix's range.
    }
    return layout;
}

std::unique_ptr<TrainableModel> make_trainable_mlp(Device& device, const TrainingShape& shape,
                                                   const Distribution& distribution, std::uint32_t seed) {
    return std::make_unique<TrainableMlp>(device, shape, distribution, seed);
}

namespace {

/// Unit 0 holds the embedding, which is also the head, and the final norm. Unit i + 1 is block i.
class TrainableTransformer final : public TrainableModel {
public:
    TrainableTransformer(Device& device, const TrainingShape& shape, const Distribution& distribution,
                         std::uint32_t seed)
        : TrainableModel(device, shape, transformer_layout(shape), distribution, seed),
          m_table(m_parameters.layout()[0].tensors[0].slice),
          m_final_norm{m_parameters.layout()[0].tensors[1].slice, m_parameters.layout()[0].tensors[2].slice},
          m_head{device, shape.rows(), shape.model.width, shape.model.vocabulary},
          m_block(device, shape),
          m_embedded(device, shape.elements(shape.model.width)),
          m_normed(device, shape.elements(shape.model.width)),
          m_stream_gradient(device, shape.elements(shape.model.width)),
          m_moments(device, shape.rows()) {
        for (int block = 0; block < shape.model.blocks; ++block)
            m_tapes.emplace_back(device, shape);
    }

private:
    std::span<Bf16> input_of(std::size_t block) {
        return block == 0 ? m_embedded.span() : m_tapes[block - 1].out.span();
    }

    void compute_logits() override {
        m_root = m_parameters.gather(0);
        m_device.embed(m_embedded.span(), part_of(m_root, m_table), m_tokens.span());
        for (std::size_t block = 0; block < m_tapes.size(); ++block) {
            const std::string& name = m_parameters.layout()[block + 1].name;
            show(name, "input", input_of(block));
            m_block.forward(m_tapes[block], input_of(block), m_parameters.gather(block + 1));
            show(name, "output", m_tapes[block].out.span());
        }
        m_device.layer_norm(m_normed.span(), m_tapes.back().out.span(), part_of(m_root, m_final_norm.gain),
                            part_of(m_root, m_final_norm.bias));
        m_head.forward(m_logits.span(), m_normed.span(), part_of(m_root, m_table));
    }

    void compute_gradients() override {
        const auto root_gradients = m_parameters.gradient_room(0);
        const auto stream_gradient = m_stream_gradient.span();
        m_head.backward_to_matrix(part_of(root_gradients, m_table), m_logits_gradient.span(), m_normed.span());
        const auto normed_gradient = m_normed.span(); // The line above was the last to need the values.
        m_head.backward_to_input(normed_gradient, m_logits_gradient.span(), part_of(m_root, m_table));
        m_device.fill(stream_gradient, 0);
        m_device.layer_norm_backward({.in_gradient = stream_gradient,
                                      .gain_gradient = part_of(root_gradients, m_final_norm.gain),
                                      .bias_gradient = part_of(root_gradients, m_final_norm.bias),
                                      .out_gradient = normed_gradient,
                                      .in = m_tapes.back().out.span(),
                                      .gain = part_of(m_root, m_final_norm.gain),
                                      .scratch = m_moments.span()});
        show("head", "gradient of the input", stream_gradient);
        for (std::size_t block = m_tapes.size(); block-- > 0;) {
            m_block.backward(stream_gradient, m_parameters.gradient_room(block + 1), m_tapes[block], input_of(block),
                             m_parameters.gather(block + 1));
            show(m_parameters.layout()[block + 1].name, "gradient of the input", stream_gradient);
            m_parameters.reduce(block + 1);
        }
        m_device.embed_backward(part_of(root_gradients, m_table), stream_gradient, m_tokens.span());
        m_parameters.reduce(0);
    }

    Slice m_table;
    NormSlices m_final_norm;
    Linear m_head;
    TrainableBlock m_block;
    std::span<const Bf16> m_root; ///< Unit 0's weights, from the forward pass to the end of the backward pass.
    std::vector<BlockTape> m_tapes;
    Buffer<Bf16> m_embedded;
    Buffer<Bf16> m_normed;
    Buffer<Bf16> m_stream_gradient;
    Buffer<RowMoments> m_moments;
};

} // namespace

ParameterLayout transformer_layout(const TrainingShape& shape) {
    ParameterLayout layout{{.name = "embedding and head", .resident = true}};
    layout.back().add("table", shape.model.vocabulary, shape.model.width, Initial::normal);
    layout.back().add_norm("final_norm", shape.model.width);
    const BlockLayout block(shape);
    for (int index = 0; index < shape.model.blocks; ++index)
        layout.emplace_back(block.unit).name = "layer " + std::to_string(index);
    return layout;
}

std::unique_ptr<TrainableModel> make_trainable_transformer(Device& device, const TrainingShape& shape,
                                                           const Distribution& distribution, std::uint32_t seed) {
    return std::make_unique<TrainableTransformer>(device, shape, distribution, seed);
}

} // namespace nightjar::runner

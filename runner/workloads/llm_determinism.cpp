#include "runner/backends/fault_injector.h"
#include "runner/nn/trainable_model.h"
#include "runner/workloads/tensor_log.h"
#include "runner/workloads/workload.h"

#include <fmt/core.h>

#include <algorithm>

namespace nightjar::runner {
namespace {

TrainingShape llm_shape(Scale scale, LlmVariant variant) {
    if (scale == Scale::full) {
        return {.model = {.vocabulary = 32000, .width = 2048, .heads = 16, .ffn_width = 5632, .blocks = variant.blocks},
                .length = 512,
                .experts = variant.experts};
    }
    return {.model = {.vocabulary = 1024, .width = 128, .heads = 4, .ffn_width = 352, .blocks = variant.blocks / 6},
            .length = 64,
            .experts = variant.experts};
}

Batch next_token_batch(const TrainingShape& shape, std::uint32_t seed) {
    const auto tokens = RandomStream(seed).tokens(shape.rows(), shape.model.vocabulary);
    Batch batch{tokens, tokens};
    std::ranges::rotate(batch.targets, batch.targets.begin() + 1);
    return batch;
}

/// For each unit: its input, output and input's gradient, and each tensor's weights and gradient.
std::size_t llm_log_capacity(const ParameterLayout& layout) {
    std::size_t capacity = 0;
    for (const ParameterUnit& unit : layout)
        capacity += 3 + 2 * unit.tensors.size();
    return capacity;
}

class LlmDeterminism final : public Workload {
public:
    LlmDeterminism(const WorkloadContext& context, LlmVariant variant)
        : m_context(context),
          m_device(context.device),
          m_world(context.world),
          m_shape(llm_shape(context.scale, variant)),
          m_injector(m_device, context.job.injection),
          m_model(make_trainable_transformer(
              m_device, m_shape, {context.collectives, m_world.rank(), m_world.size(), true}, context.job.seed)),
          m_parameters(m_model->parameters()),
          m_saved_weights(m_device, m_parameters.own_weights().size()),
          m_tensor_log(m_device, llm_log_capacity(m_parameters.layout())) {
        m_model->load(next_token_batch(m_shape, context.job.seed + m_world.rank()));
        m_context.announce("warming up", 0);
        m_warm_up = run_pass(false);
    }

    Trial run_trial() override {
        m_context.announce("running the pass twice", 0.3);
        m_world.barrier();
        const Stopwatch watch;
        m_device.copy(m_saved_weights.span(), m_parameters.own_weights());
        const TensorRecords first = run_pass(false);
        m_device.copy(m_parameters.own_weights(), m_saved_weights.span());
        const TensorRecords second = run_pass(m_world.is_last());
        m_injector.delay(watch);
        const double step_ms = watch.milliseconds();

        TensorRecords both = first;
        both.insert(both.end(), second.begin(), second.end());
        const RecordComparison passes = compare_records(m_world, "repeatable", "The two passes", first, second);
        Trial trial{.mean_step_time_ms = step_ms,
                    .metrics = {{"rank", m_world.rank()},
                                {"world_size", m_world.size()},
                                {"num_layers", m_shape.model.blocks},
                                {"num_experts", m_shape.experts},
                                {"ranks_with_divergence", passes.ranks_that_differ},
                                {"corruption_details_omitted", std::max(passes.ranks_that_differ - 1, 0)},
                                {"parameter_count", static_cast<double>(parameter_count(m_parameters.layout()))},
                                {"loss", m_model->loss()}},
                    .checks = {check_finite(m_world, both), passes.check,
                               compare_records(m_world, "same in every trial", "The warm-up and the first pass",
                                               m_warm_up, first)
                                   .check}};
        add_output_metrics(trial, m_world, second);
        return trial;
    }

private:
    /// The records are in the order of cause and effect, so that the first to differ is nearest to the fault.
    TensorRecords run_pass(bool open_to_injection) {
        const ParameterLayout& layout = m_parameters.layout();
        const std::string_view middle_layer = layout[1 + m_shape.model.blocks / 2].name;
        m_model->set_probe([=, this](std::string_view layer, std::string_view tensor, std::span<Bf16> values) {
            if (open_to_injection && layer == middle_layer && tensor == "output")
                m_injector.strike(values);
            m_tensor_log.record(fmt::format("{}, {}", layer, tensor), values);
        });
        for (std::size_t unit = 0; unit < layout.size(); ++unit)
            record_shards(unit, "weights", m_parameters.own_weights());
        m_device.fill(m_parameters.own_gradients(), 0); // So that a gradient that is not written shows.
        m_model->forward();
        m_tensor_log.record("head, loss", m_model->loss());
        m_model->backward();
        for (std::size_t unit = layout.size(); unit-- > 0;)
            record_shards(unit, "gradient", m_parameters.own_gradients());
        return m_tensor_log.take();
    }

    void record_shards(std::size_t unit, std::string_view kind, std::span<const Bf16> own) {
        const ParameterUnit& described = m_parameters.layout()[unit];
        for (const ParameterTensor& tensor : described.tensors) {
            m_tensor_log.record(fmt::format("{}, {} of {}", described.name, kind, tensor.name),
                                part_of(own, m_parameters.own_part(unit, tensor.slice)));
        }
    }

    const WorkloadContext& m_context;
    Device& m_device;
    World& m_world;
    TrainingShape m_shape;
    FaultInjector m_injector;
    std::unique_ptr<TrainableModel> m_model;
    Parameters& m_parameters;
    Buffer<Bf16> m_saved_weights;
    TensorLog m_tensor_log;
    TensorRecords m_warm_up;
};

} // namespace

std::unique_ptr<Workload> set_up_llm_determinism(const WorkloadContext& context, LlmVariant variant) {
    context.announce("drawing the weights", 0);
    return std::make_unique<LlmDeterminism>(context, variant);
}

Demand llm_determinism_demand(int ranks, LlmVariant variant) {
    constexpr double passes = 3;
    const TrainingShape shape = llm_shape(Scale::full, variant);
    const ParameterLayout layout = transformer_layout(shape);
    const std::size_t bytes = parameter_count(layout) * sizeof(Bf16);
    const std::size_t rooms = 2 * (layout[0].size + layout[1].size) * sizeof(Bf16);
    const std::size_t activations = (variant.blocks + 1) * BlockTape::bytes_needed(shape) +
                                    2 * shape.elements(shape.model.vocabulary) * sizeof(Bf16);
    // A token meets one expert, however many there are.
    const std::size_t active_parameters = parameter_count(shape.model);
    return {.memory_bytes = 3 * bytes / ranks + rooms + activations + library_work_space_bytes,
            .operations = passes * 6 * static_cast<double>(active_parameters) * shape.rows(),
            .exchanged_bytes = passes * 3 * static_cast<double>(bytes),
            .host_bytes = rooms}; // The weights are drawn a unit at a time.
}

} // namespace nightjar::runner

#include "runner/backends/fault_injector.h"
#include "runner/nn/trainable_model.h"
#include "runner/workloads/tensor_log.h"
#include "runner/workloads/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace nightjar::runner {
namespace {

constexpr int race_iterations = 5;
constexpr int race_layers = 4;
constexpr std::size_t tensors_per_layer = 4;

struct RaceRecipe {
    TrainingShape shape;
    std::size_t copy_elements;
    std::size_t shard_elements;
};

constexpr RaceRecipe full_race{.shape = {.model = {.width = 512, .heads = 4, .ffn_width = 2048}, .length = 512},
                               .copy_elements = 1'000'000,
                               .shard_elements = 250'000};
constexpr RaceRecipe small_race{.shape = {.model = {.width = 64, .heads = 4, .ffn_width = 256}, .length = 64},
                                .copy_elements = 40'000,
                                .shard_elements = 10'000};

std::vector<Bf16> draw_block_weights(const TrainingShape& shape, std::uint32_t seed) {
    const BlockLayout layout(shape);
    std::vector<Bf16> weights(layout.unit.size);
    RandomStream stream(seed);
    layout.unit.draw(stream, weights);
    return weights;
}

/// The misses of one kind: all are counted, and the first is told.
struct Misses {
    int count = 0;
    std::string first;

    void add(std::string sentence) {
        if (count++ == 0)
            first = std::move(sentence);
    }

    Check as_check(std::string name, const std::string& all_well) const {
        return {std::move(name), count == 0, count == 0 ? all_well : first, Fault::corruption};
    }
};

struct RaceLog {
    Misses buffers;
    Misses layers;
    int layers_verified = 0;
    TensorRecords records;
};

class Race final : public Workload {
public:
    explicit Race(const WorkloadContext& context)
        : m_context(context),
          m_device(context.device),
          m_world(context.world),
          m_recipe(context.scale == Scale::full ? full_race : small_race),
          m_injector(m_device, context.job.injection),
          m_block(m_device, m_recipe.shape),
          m_tape(m_device, m_recipe.shape),
          // The nightly's seed stands for its 0 and 1 here.
          m_weights(m_device, draw_block_weights(m_recipe.shape, context.job.seed - nightly_seed)),
          m_input(m_device, RandomStream(context.job.seed - nightly_seed + 1).normal(m_tape.out.span().size())),
          m_weight_gradients(m_device, m_weights.span().size()),
          m_stream_gradient(m_device, m_input.span().size()),
          m_pinned(m_device.allocate_pinned(m_recipe.copy_elements)),
          m_copied(m_device, m_recipe.copy_elements),
          m_shards(m_device, race_layers * m_recipe.shard_elements),
          m_gathered(m_device, m_world.size() * m_recipe.shard_elements),
          m_to_scatter(m_device, m_world.size() * m_recipe.shard_elements),
          m_scattered(m_device, m_recipe.shard_elements),
          m_tensor_log(m_device, race_layers * (tensors_per_layer + 1)) {
        m_context.announce("warming up", 0);
        m_warm_up = run_iteration(0, false);
    }

    Trial run_trial() override {
        m_context.announce("overlapping copies, collectives and compute", 0.2);
        RaceLog log;
        TensorRecords expected;
        m_world.barrier();
        double total_ms = 0;
        for (int iteration = 0; iteration < race_iterations; ++iteration) {
            const Stopwatch watch;
            const TensorRecords records =
                run_iteration(iteration, iteration + 1 == race_iterations && m_world.is_last());
            verify_buffers(log.buffers, iteration);
            verify_layers(log, records);
            log.records.insert(log.records.end(), records.begin(), records.end());
            expected.insert(expected.end(), m_warm_up.begin(), m_warm_up.end());
            m_injector.delay(watch);
            total_ms += watch.milliseconds();
        }
        const double step_ms = total_ms / race_iterations;
        Trial trial{
            .mean_step_time_ms = step_ms,
            .metrics = metrics_of(log, step_ms),
            .checks = {
                check_finite(m_world, log.records),
                log.buffers.as_check("buffers hold what was sent",
                                     "Every copy, all-gather and reduce-scatter gave the expected values."),
                log.layers.as_check(
                    "layers agree",
                    fmt::format("In {} comparisons, a layer's four hashes equal layer 0's.", log.layers_verified)),
                compare_records(m_world, "repeatable", "The warm-up and the iterations", expected, log.records).check}};
        add_output_metrics(trial, m_world, log.records);
        return trial;
    }

private:
    std::span<const Bf16> shard_of(int layer) const {
        return m_shards.span().subspan(layer * m_recipe.shard_elements, m_recipe.shard_elements);
    }

    /// Each collective runs on its own stream beside the block, and the copy on a third beside the first of them.
    TensorRecords run_iteration(int iteration, bool open_to_injection) {
        constexpr float never_sent =
            -1; // So that a transfer that did not happen cannot pass on an earlier one's values.
        m_device.fill(m_shards.span(), static_cast<float>(m_world.rank()));
        m_device.fill(m_to_scatter.span(), static_cast<float>(m_world.rank() + 1));
        m_device.fill(m_copied.span(), never_sent);
        m_device.fill(m_scattered.span(), never_sent);
        std::fill_n(m_pinned.get(), m_recipe.copy_elements, narrow(static_cast<float>(iteration)));
        m_device.fork(Stream::copies, [this] { m_device.upload_pinned(m_copied.span(), m_pinned.get()); });

        Collectives* const collectives = m_context.collectives;
        for (int layer = 0; layer < race_layers; ++layer) {
            m_device.fill(m_gathered.span(), never_sent);
            m_device.fork(Stream::collectives,
                          [=, this] { collectives->all_gather(m_gathered.span(), shard_of(layer)); });
            m_block.forward(m_tape, m_input.span(), m_weights.span());
            m_device.join(Stream::collectives);
            if (open_to_injection && layer == race_layers / 2)
                m_injector.strike(m_tape.out.span());
            record(iteration, layer, "shard", shard_of(layer));
            record(iteration, layer, "gathered buffer", m_gathered.span());
            record(iteration, layer, "block input", m_input.span());
            record(iteration, layer, "block output", m_tape.out.span());
        }
        m_device.join(Stream::copies);
        for (int layer = race_layers; layer-- > 0;) {
            m_device.fork(Stream::collectives, [=, this] {
                collectives->all_gather(m_gathered.span(), shard_of(layer));
                collectives->reduce_scatter(m_scattered.span(), m_to_scatter.span());
            });
            m_block.forward(m_tape, m_input.span(), m_weights.span());
            m_device.fill(m_stream_gradient.span(), 1); // The loss is the sum of the output.
            m_block.backward(m_stream_gradient.span(), m_weight_gradients.span(), m_tape, m_input.span(),
                             m_weights.span());
            record(iteration, layer, "block gradients", m_weight_gradients.span());
            m_device.join(Stream::collectives);
        }
        return m_tensor_log.take();
    }

    void record(int iteration, int layer, std::string_view tensor, std::span<const Bf16> values) {
        m_tensor_log.record(fmt::format("the {} of layer {} (iteration {})", tensor, layer, iteration), values);
    }

    void verify_buffers(Misses& misses, int iteration) const {
        const auto expect = [&](std::string_view buffer, std::span<const Bf16> values, float want, double rounding) {
            const double allowed = 1e-3 + (1e-3 + rounding) * want;
            const auto wrong =
                std::ranges::find_if_not(values, [=](Bf16 got) { return std::abs(widen(got) - want) <= allowed; });
            if (wrong != values.end()) {
                misses.add(fmt::format("In iteration {}, element {} of {} is {}; expected {}.", iteration,
                                       wrong - values.begin(), buffer, widen(*wrong), want));
            }
        };
        expect("the copy from the host", m_copied.download(), static_cast<float>(iteration), 0);
        const std::vector<Bf16> gathered = m_gathered.download();
        const int ranks = m_world.size();
        for (int rank = 0; rank < ranks; ++rank) {
            expect(fmt::format("the shard gathered from rank {}", rank),
                   std::span(gathered).subspan(rank * m_recipe.shard_elements, m_recipe.shard_elements),
                   round_to_bf16(static_cast<float>(rank)), 0);
        }
        constexpr float largest_exact_sum = 256; // Beyond it, from 23 ranks on, each addition may round.
        const float total = static_cast<float>(ranks * (ranks + 1)) / 2;
        expect("the reduce-scatter's result", m_scattered.download(), total,
               total > largest_exact_sum ? ranks * bf16_unit_roundoff : 0);
    }

    static void verify_layers(RaceLog& log, const TensorRecords& records) {
        for (std::size_t layer = 1; layer < race_layers; ++layer) {
            ++log.layers_verified;
            for (std::size_t i = 0; i < tensors_per_layer; ++i) {
                const TensorRecord& entry = records[layer * tensors_per_layer + i];
                if (entry.scan.hash != records[i].scan.hash) {
                    log.layers.add(fmt::format("Against layer 0, {} changed {}.", entry.label,
                                               describe_change(records[i].scan, entry.scan)));
                    break;
                }
            }
        }
    }

    std::map<std::string, double> metrics_of(const RaceLog& log, double step_ms) const {
        return {{"avg_step_time_ms", step_ms},
                {"layers_verified", log.layers_verified},
                {"layer_checksum_mismatches", log.layers.count},
                {"corruption_details_omitted", std::max(log.layers.count - 1, 0) + std::max(log.buffers.count - 1, 0)},
                {"eff_num_heads", m_recipe.shape.model.heads},
                {"eff_ffn_size", m_recipe.shape.model.ffn_width},
                {"eff_seq_len", m_recipe.shape.length},
                {"eff_batch_size", m_recipe.shape.sequences},
                {"declared_h2d_tensor_size", static_cast<double>(m_recipe.copy_elements)},
                {"effective_h2d_tensor_size", static_cast<double>(m_copied.span().size())},
                {"rank", m_world.rank()},
                {"world_size", m_world.size()},
                {"local_world_size", m_context.placement.ranks_on_host},
                {"node_count", m_context.placement.hosts}};
    }

    const WorkloadContext& m_context;
    Device& m_device;
    World& m_world;
    RaceRecipe m_recipe;
    FaultInjector m_injector;
    TrainableBlock m_block;
    BlockTape m_tape;
    Buffer<Bf16> m_weights;
    Buffer<Bf16> m_input;
    Buffer<Bf16> m_weight_gradients;
    Buffer<Bf16> m_stream_gradient;
    std::shared_ptr<Bf16[]> m_pinned;
    Buffer<Bf16> m_copied;
    Buffer<Bf16> m_shards;
    Buffer<Bf16> m_gathered;
    Buffer<Bf16> m_to_scatter;
    Buffer<Bf16> m_scattered;
    TensorLog m_tensor_log;
    TensorRecords m_warm_up;
};

} // namespace

std::unique_ptr<Workload> set_up_race(const WorkloadContext& context) {
    if (context.collectives == nullptr)
        throw std::invalid_argument("race needs two ranks or more");
    return std::make_unique<Race>(context);
}

Demand race_demand(int ranks) {
    constexpr double layer_runs = (race_iterations + 1) * race_layers;
    const std::size_t parameters = BlockLayout(full_race.shape).unit.size;
    const std::size_t whole_bytes = ranks * full_race.shard_elements * sizeof(Bf16);
    return {.memory_bytes = 2 * (parameters * sizeof(Bf16) + BlockTape::bytes_needed(full_race.shape) + whole_bytes) +
                            library_work_space_bytes,
            .operations = layer_runs * (2 + 6) * static_cast<double>(parameters) * full_race.shape.rows(),
            .exchanged_bytes = layer_runs * 3 * static_cast<double>(whole_bytes)};
}

} // namespace nightjar::runner

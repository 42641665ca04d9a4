#include "runner/backends/fault_injector.h"
#include "runner/base/statistics.h"
#include "runner/nn/trainable_model.h"
#include "runner/tensors/tensor.h"
#include "runner/workloads/gradient_agreement.h"
#include "runner/workloads/tensor_log.h"
#include "runner/workloads/workload.h"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace nightjar::runner {
namespace {

constexpr std::array learning_rates{1e-4, 1e-4, 1e-4 * 2 / 3, 1e-4 / 3};
constexpr std::size_t training_steps = learning_rates.size();

struct KnownLoss {
    int ranks;
    double loss;
};

struct TrainingRecipe {
    ModelFactory* make_model;
    bool sharded;
    TrainingShape full;
    TrainingShape small;
    /// Rank 0's last loss at full scale with the nightly's seed: the nightly's own for 2 and 8 ranks, and for one rank
    /// that of an independent implementation.
    std::array<KnownLoss, 3> known_losses;
    double loss_tolerance;
};

constexpr TrainingRecipe ddp_recipe{
    .make_model = make_trainable_mlp,
    .sharded = false,
    .full = {.model = {.vocabulary = 1024, .width = 256, .blocks = 2}, .sequences = 2, .length = 64},
    .small = {.model = {.vocabulary = 256, .width = 64, .blocks = 2}, .sequences = 2, .length = 32},
    .known_losses = {{{1, 6.93704}, {2, 6.936875}, {8, 6.936974}}},
    .loss_tolerance = 5e-4};
constexpr TrainingRecipe fsdp_recipe{
    .make_model = make_trainable_transformer,
    .sharded = true,
    .full = {.model = {.vocabulary = 1024, .width = 256, .heads = 4, .ffn_width = 1024, .blocks = 2},
             .sequences = 2,
             .length = 128},
    .small = {.model = {.vocabulary = 256, .width = 64, .heads = 4, .ffn_width = 256, .blocks = 2},
              .sequences = 2,
              .length = 32},
    .known_losses = {{{1, 254.404}, {2, 254.40}, {8, 254.365}}},
    .loss_tolerance = 0.1};

AdamStep adam_step(std::size_t index) {
    constexpr double beta1 = 0.9;
    constexpr double beta2 = 0.98;
    constexpr double weight_decay = 0.01;
    const double rate = learning_rates.at(index);
    return {.decay = static_cast<float>(1 - rate * weight_decay),
            .mean_rate = static_cast<float>(1 - beta1),
            .square_keep = static_cast<float>(beta2),
            .square_rate = static_cast<float>(1 - beta2),
            .square_correction_root = static_cast<float>(std::sqrt(1 - std::pow(beta2, index + 1))),
            .epsilon = 1e-8F,
            .step_size = static_cast<float>(rate / (1 - std::pow(beta1, index + 1)))};
}

std::vector<Batch> draw_batches(const TrainingShape& shape, std::uint32_t seed, int rank) {
    RandomStream stream(seed + 7919U * (rank + 1));
    std::vector<Batch> batches(training_steps);
    for (Batch& batch : batches) {
        batch.tokens = stream.tokens(shape.rows(), shape.model.vocabulary);
        batch.targets = stream.tokens(shape.rows(), shape.model.vocabulary);
    }
    return batches;
}

Demand training_demand(const ParameterLayout& layout, const TrainingShape& shape, int collectives_per_step) {
    const std::size_t parameters = parameter_count(layout);
    constexpr int copies = 8; // Weights and their start, gradients, two moments, and as much again as a margin.
    constexpr double steps = 2 * training_steps;
    return {.memory_bytes = copies * parameters * sizeof(Bf16) + library_work_space_bytes,
            .operations = steps * 6 * static_cast<double>(parameters) * shape.rows(),
            .exchanged_bytes = steps * collectives_per_step * static_cast<double>(parameters * sizeof(Bf16))};
}

struct TrainingLog {
    std::vector<double> step_ms;
    float final_loss = 0;
    TensorRecords records;
};

class Training final : public Workload {
public:
    Training(const WorkloadContext& context, const TrainingRecipe& recipe)
        : m_context(context),
          m_device(context.device),
          m_world(context.world),
          m_recipe(recipe),
          m_shape(context.scale == Scale::full ? recipe.full : recipe.small),
          m_injector(m_device, context.job.injection),
          m_batches(draw_batches(m_shape, context.job.seed, m_world.rank())),
          m_model(recipe.make_model(m_device, m_shape,
                                    {context.collectives, m_world.rank(), m_world.size(), recipe.sharded},
                                    context.job.seed)),
          m_parameters(m_model->parameters()),
          m_untrained(m_device, m_parameters.own_weights().size()),
          m_means(m_device, m_parameters.own_weights().size()),
          m_squares(m_device, m_parameters.own_weights().size()),
          m_tensor_log(m_device, 4 * training_steps) {
        m_device.copy(m_untrained.span(), m_parameters.own_weights());
        m_context.announce("warming up", 0);
        m_warm_up = train(Purpose::warm_up).records;
    }

    Trial run_trial() override {
        m_context.announce("training", 0.25);
        const TrainingLog log = train(Purpose::measurement);
        std::vector<Bf16> weights(m_parameters.own_weights().size());
        m_device.download(weights.data(), m_parameters.own_weights().data(), std::span(weights).size_bytes());
        Fingerprint of_weights;
        of_weights.add(weights);

        const std::vector later_steps(log.step_ms.begin() + 1, log.step_ms.end());
        Trial trial{.mean_step_time_ms = mean_of(log.step_ms),
                    .metrics = {{"rank", m_world.rank()},
                                {"world_size", m_world.size()},
                                {"parameter_count", static_cast<double>(parameter_count(m_parameters.layout()))},
                                {"final_loss", log.final_loss},
                                {"step_time_p50", percentile_of(later_steps, 50)},
                                {"step_time_p99", percentile_of(later_steps, 99)}},
                    .checks = {check_finite(m_world, log.records)}};
        add_output_metrics(trial, m_world, log.records, of_weights);
        if (!m_recipe.sharded)
            compare_replicas(trial, of_weights);
        trial.checks.push_back(
            compare_records(m_world, "repeatable", "The warm-up and the trial", m_warm_up, log.records).check);
        compare_loss(trial, log.final_loss);
        if (std::exchange(m_first_trial, false) && m_context.open_reference) {
            m_context.announce("comparing with the CPU", 0.75);
            trial.checks.push_back(check_gradients(m_parameters.layout(), m_shape.model.blocks,
                                                   lone_gradients(m_device),
                                                   lone_gradients(*m_context.open_reference())));
        }
        return trial;
    }

private:
    enum class Purpose { warm_up, measurement };

    /// All steps, from the untrained model.
    TrainingLog train(Purpose purpose) {
        const auto weights = m_parameters.own_weights();
        m_device.copy(weights, m_untrained.span());
        m_device.fill(m_means.span(), 0);
        m_device.fill(m_squares.span(), 0);
        TrainingLog log;
        for (std::size_t step = 0; step < training_steps; ++step) {
            m_model->load(m_batches[step]);
            m_device.synchronize();
            m_world.barrier(); // Or the step's time would include another rank's checks.

            const Stopwatch watch;
            m_model->forward();
            m_model->backward();
            m_device.adamw(weights, m_means.span(), m_squares.span(), m_parameters.own_gradients(), adam_step(step));
            m_device.synchronize();
            m_injector.delay(watch);
            log.step_ms.push_back(watch.milliseconds());

            if (purpose == Purpose::measurement && step + 1 == training_steps && m_world.is_last())
                m_injector.strike(weights);
            if (purpose == Purpose::warm_up && step == 0)
                save("gradients", m_parameters.own_gradients());
            log.final_loss = m_model->loss();
            m_tensor_log.record(fmt::format("the logits of step {}", step + 1), m_model->logits());
            m_tensor_log.record(fmt::format("the loss of step {}", step + 1), log.final_loss);
            m_tensor_log.record(fmt::format("the gradients of step {}", step + 1), m_parameters.own_gradients());
            m_tensor_log.record(fmt::format("the weights after step {}", step + 1), weights);
        }
        if (purpose == Purpose::warm_up)
            save("weights", weights);
        log.records = m_tensor_log.take();
        return log;
    }

    void save(std::string_view name, std::span<const Bf16> own) {
        if (m_context.job.tensors_folder.empty())
            return;
        const std::vector<Bf16> whole = m_parameters.download_whole(own);
        if (m_world.rank() == 0) {
            save_npy(fmt::format("{}/{}_{}.npy", m_context.job.tensors_folder, m_recipe.sharded ? "fsdp" : "ddp", name),
                     whole, {whole.size()});
        }
    }

    void compare_replicas(Trial& trial, const Fingerprint& of_weights) {
        const auto fingerprints = m_world.exchange_number(of_weights.value());
        std::vector<int> differing;
        for (int rank = 1; rank < m_world.size(); ++rank) {
            if (fingerprints[rank] != fingerprints[0])
                differing.push_back(rank);
        }
        trial.metrics["ranks_with_divergence"] = static_cast<double>(differing.size());
        if (m_world.size() > 1) {
            trial.checks.push_back(
                {.name = "same weights on every rank",
                 .passed = differing.empty(),
                 .detail = differing.empty() ? fmt::format("All {} ranks end with the same weights.", m_world.size())
                                             : fmt::format("The final weights of rank {} differ from rank 0's.",
                                                           fmt::join(differing, ", rank ")),
                 .fault = Fault::divergence});
        }
    }

    void compare_loss(Trial& trial, float loss) const {
        const auto known = std::ranges::find(m_recipe.known_losses, m_world.size(), &KnownLoss::ranks);
        if (m_context.scale != Scale::full || m_context.job.seed != nightly_seed || m_world.rank() != 0 ||
            known == m_recipe.known_losses.end())
            return;
        trial.checks.push_back({.name = "expected loss",
                                .passed = std::abs(loss - known->loss) <= m_recipe.loss_tolerance,
                                .detail = fmt::format("The final loss is {}; expected {}, within {}.", loss,
                                                      known->loss, m_recipe.loss_tolerance),
                                .fault = Fault::corruption});
    }

    /// Of this rank's first batch alone.
    std::vector<Bf16> lone_gradients(Device& device) const {
        const auto model = m_recipe.make_model(device, m_shape, {}, m_context.job.seed);
        model->load(m_batches.front());
        model->forward();
        model->backward();
        return model->parameters().download_whole(model->parameters().own_gradients());
    }

    const WorkloadContext& m_context;
    Device& m_device;
    World& m_world;
    const TrainingRecipe& m_recipe;
    TrainingShape m_shape;
    FaultInjector m_injector;
    std::vector<Batch> m_batches;
    std::unique_ptr<TrainableModel> m_model;
    Parameters& m_parameters;
    Buffer<Bf16> m_untrained;
    Buffer<Bf16> m_means;
    Buffer<Bf16> m_squares;
    TensorLog m_tensor_log;
    TensorRecords m_warm_up;
    bool m_first_trial = true;
};

} // namespace

std::unique_ptr<Workload> set_up_training_ddp(const WorkloadContext& context) {
    return std::make_unique<Training>(context, ddp_recipe);
}

Demand training_ddp_demand(int) {
    return training_demand(mlp_layout(ddp_recipe.full), ddp_recipe.full, 1);
}

std::unique_ptr<Workload> set_up_training_fsdp(const WorkloadContext& context) {
    return std::make_unique<Training>(context, fsdp_recipe);
}

Demand training_fsdp_demand(int) {
    return training_demand(transformer_layout(fsdp_recipe.full), fsdp_recipe.full, 3);
}

} // namespace nightjar::runner

#include "runner/backends/fault_injector.h"
#include "runner/base/statistics.h"
#include "runner/nn/random_stream.h"
#include "runner/nn/transformer.h"
#include "runner/tensors/tensor.h"
#include "runner/workloads/inference_checks.h"
#include "runner/workloads/tensor_log.h"
#include "runner/workloads/workload.h"

#include <fmt/core.h>

namespace nightjar::runner {
namespace {

struct InferenceRecipe {
    TransformerShape shape;
    int prompt_length;
    int generated_tokens;
    int batch = 4;
    int steps = 4;
};

constexpr InferenceRecipe full_inference{
    .shape = {.vocabulary = 32000, .width = 512, .heads = 8, .ffn_width = 2048, .blocks = 4},
    .prompt_length = 128,
    .generated_tokens = 32};
constexpr InferenceRecipe small_inference{
    .shape = {.vocabulary = 1024, .width = 128, .heads = 4, .ffn_width = 512, .blocks = 2},
    .prompt_length = 32,
    .generated_tokens = 8};

using Prompt = std::vector<std::int32_t>;

/// The warm-up's prompt, then one for each step. Drawn sequence by sequence, stored position by position.
std::vector<Prompt> draw_prompts(const InferenceRecipe& recipe, std::uint32_t seed) {
    RandomStream stream(seed);
    const std::size_t length = recipe.prompt_length;
    std::vector<Prompt> prompts(recipe.steps + 1, Prompt(recipe.batch * length));
    for (Prompt& prompt : prompts) {
        const auto drawn = stream.tokens(prompt.size(), recipe.shape.vocabulary);
        for (std::size_t i = 0; i < drawn.size(); ++i)
            prompt[i % length * recipe.batch + i / length] = drawn[i];
    }
    return prompts;
}

/// What one or more steps recorded.
struct StepLog {
    std::vector<double> step_ms;
    std::vector<double> prefill_ms;
    std::vector<double> decode_ms;
    std::vector<TensorScan> scans; ///< One for each forward pass.

    std::uint32_t logits_hash() const {
        Fingerprint of_all;
        for (const TensorScan& scan : scans)
            of_all.add(scan.hash);
        return of_all.value();
    }
};

PassSnapshot snapshot_of(const Activations& pass) {
    return {pass.sequences, pass.tokens.download(), pass.logits.download()};
}

void save_snapshot(const std::string& stem, const PassSnapshot& pass) {
    const std::size_t sequences = pass.sequences;
    const std::size_t length = pass.tokens.size() / sequences;
    save_npy(stem + "_tokens.npy", pass.tokens, {length, sequences});
    save_npy(stem + "_logits.npy", pass.logits, {length, sequences, pass.logits.size() / pass.tokens.size()});
}

class InferenceOffline final : public Workload {
public:
    explicit InferenceOffline(const WorkloadContext& context)
        : m_context(context),
          m_device(context.device),
          m_recipe(context.scale == Scale::full ? full_inference : small_inference),
          m_injector(m_device, context.job.injection),
          m_prompts(draw_prompts(m_recipe, context.job.seed)),
          m_weights(draw_weights(m_recipe.shape, context.job.seed)),
          m_model(m_device, m_weights),
          m_prefill(m_device, m_recipe.shape, m_recipe.batch, m_recipe.prompt_length),
          m_decode(m_device, m_recipe.shape, m_recipe.batch, 1),
          m_decoded(m_device, m_recipe.batch) {
        m_context.announce("warming up", 0);
        StepLog unrecorded;
        run_step(m_prompts.front(), unrecorded, false);
    }

    Trial run_trial() override {
        StepLog log;
        for (int step = 1; step <= m_recipe.steps; ++step) {
            announce(fmt::format("step {} of {}", step, m_recipe.steps), step);
            run_step(m_prompts[step], log, step == m_recipe.steps);
        }
        return {.mean_step_time_ms = mean_of(log.step_ms), .metrics = metrics_of(log), .checks = check_trial(log)};
    }

private:
    /// Stage 0 is the warm-up; the steps follow, then the repeat and the reference.
    void announce(const std::string& stage, int index) const {
        m_context.announce(stage, index / (m_recipe.steps + 3.0));
    }

    double timed_forward(Activations& pass) const {
        const Stopwatch watch;
        m_model.forward(pass);
        m_device.synchronize();
        m_injector.delay(watch);
        return watch.milliseconds();
    }

    /// As in the nightly, a decode pass sees only the newest token: there is no cache of earlier ones.
    void run_step(const Prompt& prompt, StepLog& log, bool open_to_injection) {
        const Stopwatch watch;
        m_prefill.tokens.upload(prompt);
        log.prefill_ms.push_back(timed_forward(m_prefill));
        log.scans.push_back(m_device.scan(m_prefill.logits.span()));
        for (int token = 1; token < m_recipe.generated_tokens; ++token) {
            m_device.argmax(m_decode.tokens.span(), (token == 1 ? m_prefill : m_decode).last_logits());
            m_device.synchronize();
            log.decode_ms.push_back(timed_forward(m_decode));
            if (open_to_injection && token + 1 == m_recipe.generated_tokens)
                m_injector.strike(m_decode.logits.span());
            log.scans.push_back(m_device.scan(m_decode.logits.span()));
        }
        m_device.argmax(m_decoded.span(), m_decode.last_logits());
        m_device.synchronize();
        log.step_ms.push_back(watch.milliseconds());
    }

    std::map<std::string, double> metrics_of(const StepLog& log) const {
        const double decode_latency_ms = mean_of(log.decode_ms);
        return {{"batch_size", m_recipe.batch},
                {"prompt_len", m_recipe.prompt_length},
                {"generate_tokens", m_recipe.generated_tokens},
                {"parameter_count", static_cast<double>(m_weights.values.size())},
                {"prefill_latency_ms", mean_of(log.prefill_ms)},
                {"decode_latency_ms", decode_latency_ms},
                {"decoded_tokens", static_cast<double>(log.decode_ms.size() * m_recipe.batch)},
                {"tokens_per_sec", 1000 * m_recipe.batch / decode_latency_ms},
                {"step_time_p50", percentile_of(log.step_ms, 50)},
                {"step_time_p99", percentile_of(log.step_ms, 99)},
                {"logits_checksum", static_cast<double>(log.scans.back().checksum)},
                {"logits_hash", log.logits_hash()}};
    }

    /// The first failed check names the fault, so the more specific ones come first.
    std::vector<Check> check_trial(const StepLog& log) {
        // Later trials must match the first one's bits, so the first stands for them before the reference.
        const bool use_reference = !m_first_hash && m_context.open_reference;
        const bool save = !m_first_hash && !m_context.job.tensors_folder.empty();
        const PassSnapshot prefill = use_reference || save ? snapshot_of(m_prefill) : PassSnapshot{};
        const PassSnapshot decode = snapshot_of(m_decode);
        const auto decoded = m_decoded.download();
        if (save) {
            save_snapshot(m_context.job.tensors_folder + "/prefill", prefill);
            save_snapshot(m_context.job.tensors_folder + "/decode", decode);
        }

        announce("repeating the last step", m_recipe.steps + 1);
        StepLog repeat;
        run_step(m_prompts.back(), repeat, false);

        std::vector checks{check_finite_logits(log.scans),
                           check_repeat(std::span(log.scans).last(repeat.scans.size()), repeat.scans)};
        if (m_first_hash)
            checks.push_back(check_same_as_first_trial(log.logits_hash(), *m_first_hash));
        else
            m_first_hash = log.logits_hash();
        if (m_context.scale == Scale::full && m_context.job.seed == nightly_seed)
            checks.push_back(check_decoded_tokens(decoded));
        if (use_reference) {
            announce("comparing with the CPU", m_recipe.steps + 2);
            checks.push_back(check_against_reference(*m_context.open_reference(), m_weights, prefill, decode));
        }
        return checks;
    }

    const WorkloadContext& m_context;
    Device& m_device;
    InferenceRecipe m_recipe;
    FaultInjector m_injector;
    std::vector<Prompt> m_prompts;
    TransformerWeights m_weights;
    Transformer m_model;
    Activations m_prefill;
    Activations m_decode;
    Buffer<std::int32_t> m_decoded;
    std::optional<std::uint32_t> m_first_hash;
};

} // namespace

Demand inference_offline_demand(int) {
    const InferenceRecipe& recipe = full_inference;
    const std::size_t parameters = parameter_count(recipe.shape);
    const int tokens = (recipe.steps + 2) * recipe.batch * (recipe.prompt_length + recipe.generated_tokens);
    return {.memory_bytes = 2 * parameters * sizeof(Bf16) +
                            Activations::bytes_needed(recipe.shape, recipe.batch, recipe.prompt_length) +
                            library_work_space_bytes,
            .operations = 2 * static_cast<double>(parameters) * tokens};
}

std::unique_ptr<Workload> set_up_inference_offline(const WorkloadContext& context) {
    context.announce("drawing the weights", 0);
    return std::make_unique<InferenceOffline>(context);
}

} // namespace nightjar::runner

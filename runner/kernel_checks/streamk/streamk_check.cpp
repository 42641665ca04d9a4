#include "runner/kernel_checks/streamk/streamk_check.h"

#include "runner/kernel_checks/quantised/problem.h"
#include "runner/kernel_checks/streamk/streamk_cases.h"

namespace nightjar::runner::streamk {

using namespace quantised;

std::vector<int> Tuning::slices_per_tile() const {
    std::vector<int> slices(stripes.tiles);
    for (int tile = 0; tile < stripes.tiles; ++tile)
        slices[tile] = stripes.last_block(tile) - stripes.first_block(tile) + 1;
    return slices;
}

Tuning tune(Reduction reduction, int rows, WeightShape shape) {
    const int tiles = tiles_across(rows, tile_rows) * tiles_across(shape.columns, tile_columns);
    const int steps = shape.depth / step_depth;
    if (reduction == Reduction::none)
        return {reduction, {tiles, steps, tiles}};
    // One more than a multiple of the tiles, so that stripes run on from one tile into the next.
    const int blocks = std::max(multiprocessors(), 4 * tiles + 1);
    return {reduction, {tiles, steps, std::min(blocks, tiles * steps)}};
}

StreamKGemm::StreamKGemm(Device& device, const std::vector<Bf16>& activations, const Weights& weights, Tuning tuning,
                         ScaleLayout layout, Kernel kernel)
    : m_device(device),
      m_operands(device, activations, weights, layout),
      m_stripes(tuning.stripes),
      m_variant{tuning.reduction, layout},
      m_kernel(std::move(kernel)) {}

Finished StreamKGemm::run(Load load) const {
    const Operands in = m_operands.view();
    GuardedOutput out(m_device, static_cast<std::size_t>(m_operands.tokens()) * in.columns, 0);
    Buffer<int> locks(m_device, m_stripes.tiles);
    Buffer<Telemetry> telemetry(m_device, 1);
    m_kernel(m_variant, {in, m_stripes, m_operands.tokens(), out.span().data(), locks.data(), telemetry.data()}, load);
    m_device.synchronize();
    return {std::move(out), telemetry.download().front(), locks.download()};
}

} // namespace nightjar::runner::streamk

namespace nightjar::runner {
namespace streamk {
namespace {

using namespace quantised;

/// The protocol on one way of reducing.
class PathCheck {
public:
    PathCheck(const KernelCheckContext& context, const Problem& problem, const Kernel& kernel, Reduction reduction)
        : m_context(context),
          m_problem(problem),
          m_kernel(kernel),
          m_tuning(tune(reduction, problem.rows(), problem.weights().shape)) {}

    Outcome run() const {
        const Reduction reduction = m_tuning.reduction;
        const FaultInjector harmless(m_context.device, std::nullopt);
        const Record record = observe(gemm(ScaleLayout::unpacked, m_problem.activations(), m_problem.weights()),
                                      gemm(ScaleLayout::packed, m_problem.activations(), m_problem.weights()), m_tuning,
                                      reduction == Reduction::atomic ? harmless : m_context.injector);
        const NamedValues unpacked{"unpacked scales", record.unpacked.outputs.front()};
        const NamedValues packed{"packed scales", record.packed.outputs.front()};

        CaseSink& sink = m_context.sink;
        sink.add(log_case(record, m_tuning, m_problem.compare(unpacked, packed)));
        sink.add(obedience_case(record, reduction));
        sink.add(isolation_case(record));
        sink.add(
            repeat_case(unpacked.name, record.unpacked, reduction, variation(record.unpacked, ScaleLayout::unpacked)));
        sink.add(repeat_case(packed.name, record.packed, reduction, variation(record.packed, ScaleLayout::packed)));

        const Diagnosis difference = judge(unpacked, ScaleLayout::unpacked, packed, ScaleLayout::packed);
        const Outcome outcome = outcome_of(record);
        sink.add(accuracy_case(difference, Side::first));
        sink.add(accuracy_case(difference, Side::second));
        sink.add(packing_case(outcome, reduction, difference));
        return outcome;
    }

private:
    StreamKGemm gemm(ScaleLayout layout, const std::vector<Bf16>& activations, const Weights& weights) const {
        return {m_context.device, activations, weights, m_tuning, layout, m_kernel};
    }

    Diagnosis judge(const NamedValues& first, ScaleLayout first_layout, const NamedValues& second,
                    ScaleLayout second_layout) const {
        const Arithmetic declared =
            m_tuning.reduction == Reduction::none
                ? Arithmetic{}
                : Arithmetic::bf16_slices(Accumulator::fp32, std::ranges::max(m_tuning.slices_per_tile()));
        return m_problem.judge(first, second, declared,
                               [&](Side side, const std::vector<Bf16>& activations, const Weights& weights) {
                                   const ScaleLayout layout = side == Side::first ? first_layout : second_layout;
                                   return gemm(layout, activations, weights).run(Load::quiet).out.download().values;
                               });
    }

    std::optional<Diagnosis> variation(const ArmRecord& arm, ScaleLayout layout) const {
        if (arm.is_stable())
            return std::nullopt;
        return judge({"the first launch", arm.outputs[0]}, layout, {"a later launch", arm.outputs[1]}, layout);
    }

    const KernelCheckContext& m_context;
    const Problem& m_problem;
    const Kernel& m_kernel;
    Tuning m_tuning;
};

std::string atomic_summary(Outcome outcome) {
    switch (outcome) {
    case Outcome::unpacked_unstable:
        return "the unpacked arm does not repeat, which gives no verdict on packing there.";
    case Outcome::packed_unstable: return "only the packed arm varied, which the race alone can cause.";
    case Outcome::stable_but_different: return "both repeated but differ, which the race alone can cause.";
    case Outcome::equal: break;
    }
    return "they did so too, which is evidence and not proof.";
}

} // namespace
} // namespace streamk

std::string check_streamk_kernel(const KernelCheckContext& context, const streamk::Kernel& kernel) {
    using namespace streamk;
    CaseSink& sink = context.sink;
    sink.progress("drawing the weights", 0);
    const Problem problem(tile_rows, context.scale == Scale::full ? WeightShape{4096, 4096} : WeightShape{512, 256},
                          context.seed);
    sink.begin_section("Packing", problem.shape_text() + ". Unpacked, an E4M3 scale takes a byte. Packed, the scales "
                                                         "are a stream of 7 bits each, without their sign.");
    sink.add(round_trip_case(problem.weights().scales));

    if (context.options.flag("disable_stream_k")) {
        sink.progress("Stream-K off", 0.1);
        sink.begin_section("Stream-K off", "One block owns a tile for the whole of K. A pass covers storage only, and "
                                           "says nothing of the default, which is Stream-K.");
        PathCheck(context, problem, kernel, Reduction::none).run();
        return "With Stream-K off, packed and unpacked scales repeat and give equal bits, which covers storage only "
               "and not the Stream-K default.";
    }

    sink.progress("ordered adds", 0.1);
    sink.begin_section("Stream-K with ordered adds", "Several blocks each round a slice of a tile's K range to BF16. A "
                                                     "lock admits the slices in a fixed order, so no bit may vary.");
    PathCheck(context, problem, kernel, Reduction::ordered).run();

    sink.progress("atomic adds", 0.45);
    sink.begin_section("Stream-K with atomic adds", "The slices wait only for the first, and then race to add in BF16. "
                                                    "Varying bits are no failure here; a proved defect is.");
    const Outcome outcome = PathCheck(context, problem, kernel, Reduction::atomic).run();
    return "With ordered adds, packed and unpacked scales repeat and give equal bits; with atomic adds " +
           atomic_summary(outcome);
}

std::string check_streamk(const KernelCheckContext& context) {
    return check_streamk_kernel(context, streamk::launch_kernel);
}

} // namespace nightjar::runner

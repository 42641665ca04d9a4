#include "runner/kernel_checks/streamk/streamk_cases.h"

#include "runner/diff/diagnosis.h"

#include <fmt/format.h>

namespace nightjar::runner::streamk {
namespace {

/// Copies the output to the host, and returns it.
std::vector<Bf16> take_down(Finished& launch, Load load, ArmRecord& arm) {
    std::vector<Bf16> values = launch.out.download().values;
    if (arm.outputs.empty()) {
        arm.address = launch.out.span().data();
        arm.telemetry = launch.telemetry;
        arm.slices_per_tile = launch.slices_per_tile;
    }
    const auto is_this = [&](const std::vector<Bf16>& seen) { return same_bits(seen, values); };
    if (std::ranges::none_of(arm.outputs, is_this))
        arm.outputs.push_back(values);
    if (!is_this(arm.outputs.front()))
        ++(load == Load::quiet ? arm.changed_when_quiet : arm.changed_under_load);
    if (launch.telemetry.overlapped != 0)
        ++arm.overlapped;
    return values;
}

bool has_obeyed(const Finished& launch, const StreamKGemm& gemm, const Tuning& tuning) {
    return launch.telemetry.compiled == gemm.variant() && launch.slices_per_tile == tuning.slices_per_tile();
}

} // namespace

Record observe(const StreamKGemm& unpacked, const StreamKGemm& packed, const Tuning& tuning,
               const FaultInjector& injector) {
    Record record;
    for (const Load load : {Load::quiet, Load::competing}) {
        for (int repeat = 0; repeat < repeats; ++repeat) {
            Finished first = unpacked.run(load);
            const std::vector<Bf16> first_values = take_down(first, load, record.unpacked);
            Finished second = packed.run(load);
            injector.strike(second.out.span());
            take_down(second, load, record.packed);

            const GuardedValues first_afterwards = first.out.download();
            record.obeyed &= has_obeyed(first, unpacked, tuning) && has_obeyed(second, packed, tuning);
            record.kept_apart &= first.out.span().data() != second.out.span().data() &&
                                 same_bits(first_afterwards.values, first_values) && first_afterwards.guards_intact &&
                                 second.out.download().guards_intact;
        }
    }
    return record;
}

Outcome outcome_of(const Record& record) {
    if (!record.unpacked.is_stable())
        return Outcome::unpacked_unstable;
    if (!record.packed.is_stable())
        return Outcome::packed_unstable;
    return same_bits(record.unpacked.outputs.front(), record.packed.outputs.front()) ? Outcome::equal
                                                                                     : Outcome::stable_but_different;
}

namespace {

using namespace quantised;

Case verified(std::string name, bool holds, std::string if_so, std::string if_not) {
    return {.name = std::move(name),
            .outcome = holds ? CaseOutcome::pass : CaseOutcome::fail,
            .detail = std::move(holds ? if_so : if_not)};
}

/// Racing adds promise no order, so their bits are observed and not required.
Case about_bits(std::string name, Reduction reduction, bool are_equal) {
    if (reduction == Reduction::atomic)
        return {.name = std::move(name), .expect = Expectation::either, .outcome = CaseOutcome::observed};
    return {.name = std::move(name), .outcome = are_equal ? CaseOutcome::pass : CaseOutcome::fail};
}

std::string compiled_text(const Telemetry& telemetry) {
    const std::string scales = telemetry.compiled.layout == ScaleLayout::packed ? "packed scales" : "unpacked scales";
    switch (telemetry.compiled.reduction) {
    case Reduction::none: return "Stream-K off, " + scales;
    case Reduction::ordered: return "Stream-K on, ordered adds, " + scales;
    case Reduction::atomic: break;
    }
    return fmt::format("Stream-K on, atomic adds by {}, {}",
                       telemetry.native_add != 0 ? "the BF16 instruction" : "compare-and-swap", scales);
}

std::string slices_text(const ArmRecord& arm) {
    const auto [least, most] = std::ranges::minmax(arm.slices_per_tile);
    return least == most ? std::to_string(most) : fmt::format("{} to {}", least, most);
}

} // namespace

Case round_trip_case(const std::vector<std::uint8_t>& scales) {
    std::vector<std::uint8_t> values;
    for (unsigned value = 0; value < 1U << packed_scale_bits; ++value)
        values.insert(values.end(), 8, static_cast<std::uint8_t>(value));
    const auto round_trips = [](const std::vector<std::uint8_t>& original) {
        const std::vector<std::uint8_t> packed = pack_scales(original);
        std::size_t index = 0;
        return std::ranges::all_of(
            original, [&](unsigned scale) { return read_scale<ScaleLayout::packed>(packed.data(), index++) == scale; });
    };
    return verified("round trip", round_trips(values) && round_trips(scales),
                    fmt::format("All {} scales come back unchanged from {} bytes, as does every value at every offset.",
                                scales.size(), pack_scales(scales).size()),
                    "Packing changes a scale, so the layouts do not hold the same weights.");
}

Case log_case(const Record& record, const Tuning& tuning, const Diagnosis& difference) {
    Case result{.name = "launch log",
                .expect = Expectation::either,
                .outcome = CaseOutcome::observed,
                .detail = fmt::format("Before any judgement: the first outputs of the arms differ in {} of {} values, "
                                      "by at most {:g}.",
                                      difference.differing, difference.total, difference.max_abs),
                .launch = {{"tuning of both",
                            fmt::format("{} blocks over {} tiles of {} x {}, in K steps of {}", tuning.stripes.blocks,
                                        tuning.stripes.tiles, tile_rows, tile_columns, step_depth)}}};
    const auto add = [&](const std::string& name, const ArmRecord& arm) {
        result.launch.emplace_back(name + ": compiled as", compiled_text(arm.telemetry));
        result.launch.emplace_back(name + ": slices per tile", slices_text(arm));
        result.launch.emplace_back(name + ": first output at", fmt::format("{}", arm.address));
    };
    add("unpacked", record.unpacked);
    add("packed", record.packed);
    return result;
}

Case obedience_case(const Record& record, Reduction reduction) {
    const bool is_off = reduction == Reduction::none;
    return verified(is_off ? "Stream-K is off" : "Stream-K is on", record.obeyed,
                    fmt::format("Every launch reported the variant that was asked for, and the slices that it counted "
                                "in each tile were {}.",
                                slices_text(record.unpacked)),
                    is_off ? "Stream-K was not off: a launch reported another variant, or not one slice in each tile."
                           : "A launch reported another variant, or counted other slices, than its tuning asks for.");
}

Case isolation_case(const Record& record) {
    return verified("outputs are apart", record.kept_apart,
                    "The arms' outputs had different addresses, and no launch changed the one before it or a guard.",
                    "A launch wrote outside its own output, so the comparison cannot be trusted.");
}

Case repeat_case(const std::string& name, const ArmRecord& arm, Reduction reduction,
                 const std::optional<Diagnosis>& variation) {
    Case result = about_bits(name + " repeat", reduction, arm.is_stable());
    result.launch = {{"competing load", fmt::format("seen to overlap {} of its {} launches", arm.overlapped, repeats)}};
    if (!variation) {
        result.detail = fmt::format(
            "{} launches, half of them with a competing load, gave the same bits{}.", 2 * repeats,
            reduction == Reduction::atomic ? ", which is evidence and not proof: a race can go one way many times"
                                           : "");
        return result;
    }
    result.detail = fmt::format("With {}, {} launches gave {} different outputs: {} of {} quiet launches and {} of {} "
                                "with a competing load differ from the first.",
                                name, 2 * repeats, arm.outputs.size(), arm.changed_when_quiet, repeats,
                                arm.changed_under_load, repeats);
    result.diagnosis_json = diagnosis_text(*variation);
    if (variation->verdict == DiffVerdict::defect) {
        result.outcome = CaseOutcome::fail;
        result.detail = variation->reason;
    }
    return result;
}

Case packing_case(Outcome outcome, Reduction reduction, const Diagnosis& difference) {
    Case result = about_bits("packed against unpacked", reduction, outcome == Outcome::equal);
    const bool races = reduction == Reduction::atomic;
    switch (outcome) {
    case Outcome::unpacked_unstable:
        result.outcome = races ? CaseOutcome::observed : CaseOutcome::inconclusive;
        result.detail =
            "Unpacked arm unstable: unpacked scales do not repeat, so this path gives no verdict on packing.";
        return result;
    case Outcome::packed_unstable:
        result.detail = fmt::format("Packed arm unstable: unpacked scales repeat and packed ones do not{}.",
                                    races ? ", which the race alone can cause" : "");
        return result;
    case Outcome::stable_but_different:
        result.detail =
            fmt::format("Stable but different: each layout repeats, and {} of {} values differ{}.",
                        difference.differing, difference.total, races ? ", which the race alone can cause" : "");
        break;
    case Outcome::equal:
        result.detail = fmt::format("Equal: both layouts repeat and give the same bits{}.",
                                    races ? ", which on a racing path is evidence and not proof"
                                    : reduction == Reduction::none ? ", which covers storage only"
                                                                   : "");
        break;
    }
    result.diagnosis_json = diagnosis_text(difference);
    return result;
}

} // namespace nightjar::runner::streamk

#pragma once

#include "runner/backends/fault_injector.h"
#include "runner/diff/diagnosis.h"
#include "runner/kernel_checks/streamk/streamk_check.h"
#include "runner/protocol/messages.h"

namespace nightjar::runner::streamk {

/// Of each arm: this many on a quiet device, and as many again under the competing load.
inline constexpr int repeats = 20;

/// What the launches of one layout gave.
struct ArmRecord {
    std::vector<std::vector<Bf16>> outputs{}; ///< The distinct ones, in the order in which they appeared.
    int changed_when_quiet = 0;               ///< Launches that differ from the first.
    int changed_under_load = 0;
    int overlapped = 0; ///< Launches that the competing load saw under way.

    // Of the first launch.
    const void* address = nullptr;
    Telemetry telemetry{};
    std::vector<int> slices_per_tile{};

    bool is_stable() const { return outputs.size() == 1; }
};

struct Record {
    ArmRecord unpacked{};
    ArmRecord packed{};
    /// Every launch reported the variant that was asked for, and counted the slices that the tuning plans.
    bool obeyed = true;
    /// No two outputs shared an address, no launch changed the output before it, and no guard was touched.
    bool kept_apart = true;
};

/// Launches the arms in turn, and judges nothing. `injector` strikes the packed arm's outputs.
Record observe(const StreamKGemm& unpacked, const StreamKGemm& packed, const Tuning& tuning,
               const FaultInjector& injector);

enum class Outcome { unpacked_unstable, packed_unstable, stable_but_different, equal };

/// The layouts are compared only once both are stable.
Outcome outcome_of(const Record& record);

// These put a record into words.

/// Reads the packed scales back with the kernel's reader: these, and every value at every offset within a byte.
Case round_trip_case(const std::vector<std::uint8_t>& scales);

/// Judges nothing. `difference` is between the first outputs of the arms.
Case log_case(const Record& record, const Tuning& tuning, const Diagnosis& difference);
Case obedience_case(const Record& record, Reduction reduction);
Case isolation_case(const Record& record);
/// `variation` is between two outputs of the arm, if it has two.
Case repeat_case(const std::string& name, const ArmRecord& arm, Reduction reduction,
                 const std::optional<Diagnosis>& variation);
Case packing_case(Outcome outcome, Reduction reduction, const Diagnosis& difference);

} // namespace nightjar::runner::streamk

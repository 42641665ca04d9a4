#pragma once

#include "runner/diff/diagnosis.h"
#include "runner/kernel_checks/framework/case.h"
#include "runner/kernel_checks/streamk/protocol.h"

// Puts a record of the protocol into words.

namespace nightjar::runner::streamk {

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

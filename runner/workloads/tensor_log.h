#pragma once

#include "runner/backends/buffer.h"
#include "runner/protocol/messages.h"
#include "runner/ranks/world.h"

#include <concepts>
#include <string>
#include <vector>

namespace nightjar::runner {

struct TensorRecord {
    std::string label;
    TensorScan scan;
};

using TensorRecords = std::vector<TensorRecord>;

/// Scans tensors in the order that they are made, without waiting for the device in between.
class TensorLog {
public:
    TensorLog(Device& device, std::size_t capacity) : m_device(device), m_scans(device, capacity) {}

    void record(std::string label, std::span<const Bf16> values);
    void record(std::string label, float value);

    /// Waits for the device, and empties the log.
    TensorRecords take();

private:
    TensorScan* add_entry(std::string label);

    Device& m_device;
    Buffer<TensorScan> m_scans;
    TensorRecords m_records;
};

/// Such as "from hash 03f1c2a9e07b55d4 (checksum -1261) to hash ...".
std::string describe_change(const TensorScan& before, const TensorScan& after);

/// The index of the first entry whose hashes differ, or the size of `first` if none does.
std::size_t first_difference(const TensorRecords& first, const TensorRecords& second);

/// A hash of numbers in their order. It has 32 bits, so that a double holds it, and its mean over trials, exactly.
class Fingerprint {
public:
    Fingerprint& add(std::integral auto number) {
        m_state = (m_state ^ static_cast<std::uint64_t>(number)) * 0x9E3779B97F4A7C15U;
        m_state ^= m_state >> 32U;
        return *this;
    }
    Fingerprint& add(std::span<const Bf16> host_values);

    std::uint32_t value() const { return static_cast<std::uint32_t>(m_state); }

private:
    std::uint64_t m_state = 1;
};

// All ranks call these together, with records of the same labels, and all get the same answer. Damage spreads from rank
// to rank through the collectives, so a failure names the earliest entry on any rank, and only then the lowest rank.

Check check_finite(World& world, const TensorRecords& records);

struct RecordComparison {
    Check check;
    int ranks_that_differ = 0;
};

/// `subject` names the two runs that the records come from, such as "The two passes".
RecordComparison compare_records(World& world, std::string name, std::string_view subject, const TensorRecords& first,
                                 const TensorRecords& second);

/// Adds the metrics `output_checksum` and `output_hash`: the checksums, and the hashes, of all ranks in one number
/// each.
void add_output_metrics(Trial& trial, World& world, const TensorRecords& records, const Fingerprint& start = {});

} // namespace nightjar::runner

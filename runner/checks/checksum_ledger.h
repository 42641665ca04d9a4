#pragma once

#include "runner/backends/buffer.h"

#include <string>
#include <vector>

namespace nightjar::runner {

struct LedgerEntry {
    std::string label;
    TensorScan scan;
};

using LedgerPage = std::vector<LedgerEntry>;

/// Scans tensors in the order that they are made, without waiting for the device in between.
class ChecksumLedger {
public:
    ChecksumLedger(Device& device, std::size_t capacity) : m_device(device), m_scans(device, capacity) {}

    void record(std::string label, std::span<const Bf16> values);
    void record(std::string label, float value);

    /// Waits for the device, and starts a new page.
    LedgerPage take();

private:
    TensorScan* add_entry(std::string label);

    Device& m_device;
    Buffer<TensorScan> m_scans;
    LedgerPage m_page;
};

/// The index of the first entry whose checksums differ, or the size of `first` if none does.
std::size_t first_difference(const LedgerPage& first, const LedgerPage& second);

/// A hash of numbers in their order. It has 32 bits, so that a double holds it, and its mean over trials, exactly.
class Fingerprint {
public:
    Fingerprint& add(std::int64_t number) {
        m_state = (m_state ^ static_cast<std::uint64_t>(number)) * 0x9E3779B97F4A7C15U;
        m_state ^= m_state >> 32U;
        return *this;
    }
    Fingerprint& add(const LedgerPage& page);
    Fingerprint& add(std::span<const Bf16> host_values);

    std::uint32_t value() const { return static_cast<std::uint32_t>(m_state); }

private:
    std::uint64_t m_state = 1;
};

} // namespace nightjar::runner

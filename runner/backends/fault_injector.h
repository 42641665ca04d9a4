#pragma once

#include "runner/backends/device.h"
#include "runner/base/stopwatch.h"
#include "runner/base/vocabulary.h"

#include <optional>
#include <span>

namespace nightjar::runner {

/// Does real damage on request. No check knows of it: they find the damage, or they are no good.
class FaultInjector {
public:
    static constexpr double least_delay_ms = 10;

    FaultInjector(Device& device, std::optional<Injection> injection) : m_device(device), m_injection(injection) {}

    /// Call once a trial, on a result in device memory: corrupts its first element, or hangs or crashes the process.
    void strike(std::span<Bf16> result) const { strike_upper_half(result.data()); }
    void strike(std::span<float> result) const;

    /// Call at the end of each timed section: `slow` makes it take three times as long, or more.
    void delay(const Stopwatch& section) const;

private:
    /// `bits` holds a sign, eight exponent bits and seven of the mantissa, in BF16 and FP32 alike.
    void strike_upper_half(void* bits) const;

    Device& m_device;
    std::optional<Injection> m_injection;
};

} // namespace nightjar::runner

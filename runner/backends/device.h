#pragma once

#include "runner/backends/bf16.h"
#include "runner/backends/matmul.h"

#include <cstddef>
#include <cstdint>
#include <span>

namespace nightjar::runner {

inline constexpr float layer_norm_epsilon = 1e-5F;

struct TensorScan {
    std::int64_t checksum = 0; ///< The nightly's: the sum of all elements' bits, read as signed integers.
    std::int64_t non_finite = 0;
};

/// One in-order queue of work on one device.
///
/// Spans are device memory, which the host must not dereference. Operations compute in FP32, round what they store,
/// and may return before they have run; those that hand a value to the host wait for it. The same input always gives
/// the same bits: no backend may use floating-point atomics. Errors are thrown, a full memory as `OutOfMemory`.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    virtual std::size_t free_bytes() = 0;
    /// The memory is zeroed.
    virtual void* allocate(std::size_t bytes) = 0;
    virtual void release(void* memory) noexcept = 0;
    virtual void upload(void* device, const void* host, std::size_t bytes) = 0;
    virtual void download(void* host, const void* device, std::size_t bytes) = 0;
    virtual void synchronize() = 0;

    virtual void add_scalar(std::span<float> values, float addend) = 0;
    virtual float sum(std::span<const float> values) = 0;

    virtual void matmul(const Matmul& product) = 0;
    /// Row i of `out` becomes row `tokens[i]` of `table`.
    virtual void embed(std::span<Bf16> out, std::span<const Bf16> table, std::span<const std::int32_t> tokens) = 0;
    /// Over rows as wide as `gain`, with the population variance.
    virtual void layer_norm(std::span<Bf16> out, std::span<const Bf16> in, std::span<const Bf16> gain,
                            std::span<const Bf16> bias) = 0;
    /// In place, on `length` x `length` matrices: row i becomes the softmax of its first i + 1 scaled values, then
    /// zeros.
    virtual void causal_softmax(std::span<Bf16> scores, int length, float scale) = 0;
    /// values += addend
    virtual void add(std::span<Bf16> values, std::span<const Bf16> addend) = 0;
    /// gate = SiLU(gate) * up
    virtual void swiglu(std::span<Bf16> gate, std::span<const Bf16> up) = 0;
    /// For each of `out.size()` rows, the first index of its largest value. NaNs are passed over; 0 if none is left.
    virtual void argmax(std::span<std::int32_t> out, std::span<const Bf16> rows) = 0;
    virtual TensorScan scan(std::span<const Bf16> values) = 0;
};

} // namespace nightjar::runner

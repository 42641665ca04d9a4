#pragma once

#include "runner/backends/cpu/openblas.h"
#include "runner/backends/device.h"

namespace nightjar::runner {

/// The CPU backend, and the reference that the GPU backends are checked against.
class CpuDevice : public Device {
public:
    std::size_t free_bytes() override;
    void* allocate(std::size_t bytes) override;
    void release(void* memory) noexcept override;
    void upload(void* device, const void* host, std::size_t bytes) override;
    void download(void* host, const void* device, std::size_t bytes) override;
    void synchronize() override {}

    void add_scalar(std::span<float> values, float addend) override;
    float sum(std::span<const float> values) override;

    void matmul(const Matmul& product) override { m_blas.multiply(product); }
    void embed(std::span<Bf16> out, std::span<const Bf16> table, std::span<const std::int32_t> tokens) override;
    void layer_norm(std::span<Bf16> out, std::span<const Bf16> in, std::span<const Bf16> gain,
                    std::span<const Bf16> bias) override;
    void causal_softmax(std::span<Bf16> scores, int length, float scale) override;
    void add(std::span<Bf16> values, std::span<const Bf16> addend) override;
    void swiglu(std::span<Bf16> gate, std::span<const Bf16> up) override;
    void argmax(std::span<std::int32_t> out, std::span<const Bf16> rows) override;
    TensorScan scan(std::span<const Bf16> values) override;

private:
    OpenBlas m_blas;
};

} // namespace nightjar::runner

#pragma once

#include "runner/backends/device.h"

#include <array>
#include <future>
#include <string>
#include <vector>

namespace nightjar::runner {

/// BF16 products through OpenBLAS's FP32 routine, as distributions build it without the BF16 one. The result is the
/// same: a product of two BF16 values is exact in FP32.
class OpenBlas {
public:
    OpenBlas();

    static std::string version();
    /// For the whole process.
    static void limit_threads(int most);
    void multiply(const Matmul& product);

private:
    std::vector<float> m_a;
    std::vector<float> m_b;
    std::vector<float> m_c;
};

/// The CPU backend, and the reference that the GPU backends are checked against.
class CpuDevice : public Device {
public:
    std::string identity() override { return "cpu"; }
    std::size_t free_bytes() override;
    void* allocate(std::size_t bytes) override;
    void release(void* memory) noexcept override;
    void upload(void* device, const void* host, std::size_t bytes) override;
    void download(void* host, const void* device, std::size_t bytes) override;
    void synchronize() override;
    double time_ms(const std::function<void()>& work) override;

    void add_scalar(std::span<float> values, float addend) override;
    float sum(std::span<const float> values) override;

    void matmul(const Matmul& product) override { m_blas.multiply(product); }
    TreeGemmLaunch tree_gemm(const TreeGemm& product) override;
    void embed(std::span<Bf16> out, std::span<const Bf16> table, std::span<const std::int32_t> tokens) override;
    void layer_norm(std::span<Bf16> out, std::span<const Bf16> in, std::span<const Bf16> gain,
                    std::span<const Bf16> bias) override;
    void causal_softmax(std::span<Bf16> scores, int length, float scale) override;
    void add(std::span<Bf16> values, std::span<const Bf16> addend) override;
    void swiglu(std::span<Bf16> gate, std::span<const Bf16> up) override;
    void argmax(std::span<std::int32_t> out, std::span<const Bf16> rows) override;
    TensorScan scan(std::span<const Bf16> values) override;
    void scan_into(TensorScan* total, std::span<const Bf16> values) override;

    void copy(std::span<Bf16> out, std::span<const Bf16> in) override;
    void fill(std::span<Bf16> values, float value) override;
    void scale(std::span<Bf16> values, float factor) override;
    void repeat_row(std::span<Bf16> out, std::span<const Bf16> row) override;
    void sum_columns(std::span<Bf16> out, std::span<const Bf16> rows) override;
    void gelu(std::span<Bf16> out, std::span<const Bf16> in) override;
    void gelu_backward(std::span<Bf16> gradient, std::span<const Bf16> in) override;
    void swiglu_backward(std::span<Bf16> gate, std::span<Bf16> up, std::span<const Bf16> out_gradient) override;
    void layer_norm_backward(const NormBackward& norm) override;
    void softmax_backward(std::span<Bf16> gradient, std::span<const Bf16> weights, int length, float scale) override;
    void cross_entropy(std::span<float> losses, std::span<Bf16> gradient, std::span<const Bf16> logits,
                       std::span<const std::int32_t> targets) override;
    void embed_backward(std::span<Bf16> table_gradient, std::span<const Bf16> out_gradient,
                        std::span<const std::int32_t> tokens) override;
    void adamw(std::span<Bf16> weights, std::span<Bf16> means, std::span<Bf16> squares, std::span<const Bf16> gradients,
               const AdamStep& step) override;

    std::shared_ptr<Bf16[]> allocate_pinned(std::size_t count) override;
    void upload_pinned(std::span<Bf16> out, const Bf16* pinned) override;
    void fork(Stream stream, std::function<void()> work) override;
    void join(Stream stream) override;

    void run(const Operation& operation) override;

private:
    OpenBlas m_blas;
    std::array<std::future<void>, stream_count> m_streams;
};

} // namespace nightjar::runner

// Each operation against its definition in FP64. Sizes are odd, and larger than a GPU block, to reach the loops' tails.

#include "runner/backends/buffer.h"
#include "runner/backends/cpu/cpu_device.h"
#include "runner/base/vocabulary.h"
#include "runner/nn/random_stream.h"
#include "tests/runner/support/backend_test.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace nightjar::runner {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

class DeviceOps : public BackendTest {
protected:
    Device& device() {
        if (!m_device)
            m_device = open_device();
        return *m_device;
    }

    std::vector<Bf16> random(std::size_t count, float mean = 0, float deviation = 1) {
        std::normal_distribution<float> normal(mean, deviation);
        std::vector<Bf16> values(count);
        std::ranges::generate(values, [&] { return narrow(normal(m_engine)); });
        return values;
    }

    /// Allows that many roundings to BF16, and `slack` for FP32 arithmetic before them.
    static void expect_close(const Buffer<Bf16>& buffer, const std::vector<double>& want, int roundings, double slack) {
        const auto got = buffer.download();
        ASSERT_EQ(got.size(), want.size());
        const double relative = std::pow(1 + bf16_unit_roundoff, roundings) - 1;
        for (std::size_t i = 0; i < got.size(); ++i)
            ASSERT_NEAR(widen(got[i]), want[i], relative * std::abs(want[i]) + slack) << "element " << i;
    }

    /// Rows are padded and the batch is interleaved, as attention's heads are. The padding must stay untouched.
    void check_matmul(int m, int n, int k, int batch, bool transpose_b) {
        const int b_columns = transpose_b ? k : n;
        const int a_stride = batch * k + 8;
        const int b_stride = batch * b_columns + 8;
        const int c_stride = batch * n + 8;
        const auto a = random(static_cast<std::size_t>(m) * a_stride);
        const auto b = random(static_cast<std::size_t>(transpose_b ? n : k) * b_stride);
        const std::vector c(static_cast<std::size_t>(m) * c_stride, narrow(7));
        std::vector<double> want(c.size(), 7);
        for (int row = 0; row < m; ++row) {
            for (int column = 0; column < batch * n; ++column) {
                const int matrix = column / n;
                const int j = column % n;
                double total = 0;
                for (int i = 0; i < k; ++i) {
                    const int in_b = matrix * b_columns + (transpose_b ? j * b_stride + i : i * b_stride + j);
                    total += double{widen(a[row * a_stride + matrix * k + i])} * widen(b[in_b]);
                }
                want[row * c_stride + column] = total;
            }
        }
        const Buffer<Bf16> on_a(device(), a);
        const Buffer<Bf16> on_b(device(), b);
        Buffer<Bf16> on_c(device(), c);
        device().matmul({m,
                         n,
                         k,
                         batch,
                         {on_a.span().data(), a_stride, k},
                         {on_b.span().data(), b_stride, b_columns},
                         {on_c.span().data(), c_stride, n},
                         transpose_b});
        expect_close(on_c, want, 1, k * 0x1p-20); // A few FP32 roundings of partial sums for each term.
    }

private:
    std::unique_ptr<Device> m_device;
    std::mt19937 m_engine{7}; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

TEST_F(DeviceOps, NewMemoryIsZeroAndSums) {
    Buffer<float> values(device(), 1001);
    EXPECT_EQ(values.download(), std::vector<float>(1001, 0));
    device().add_scalar(values.span(), 1.5F);
    device().add_scalar(values.span(), 1);
    EXPECT_EQ(device().sum(values.span()), 2502.5F);
}

TEST_F(DeviceOps, TooLargeAnAllocationIsOutOfMemoryAndLeavesTheDeviceUsable) {
    EXPECT_THROW(Buffer<Bf16>(device(), std::size_t{1} << 50U), OutOfMemory);
    const Buffer<float> values(device(), std::vector{1.0F, 2.0F});
    EXPECT_EQ(device().sum(values.span()), 3);
}

TEST_F(DeviceOps, Matmul) {
    for (const bool transpose_b : {false, true}) {
        SCOPED_TRACE(transpose_b);
        check_matmul(5, 301, 67, 1, transpose_b);
        check_matmul(33, 16, 128, 6, transpose_b);
        check_matmul(1, 64, 1, 4, transpose_b);
        check_matmul(1, 1, 64, 4, transpose_b);
    }
}

TEST_F(DeviceOps, Embed) {
    constexpr std::size_t width = 301;
    const auto table = random(9 * width);
    const std::vector<std::int32_t> tokens{8, 0, 3, 8};
    std::vector<double> want;
    for (const std::int32_t token : tokens) {
        for (std::size_t i = 0; i < width; ++i)
            want.push_back(widen(table[token * width + i]));
    }
    Buffer<Bf16> out(device(), want.size());
    device().embed(out.span(), Buffer(device(), table).span(), Buffer(device(), tokens).span());
    expect_close(out, want, 0, 0);
}

TEST_F(DeviceOps, LayerNorm) {
    // In the narrow rows a sample variance or a missing epsilon would show.
    for (const auto& [width, size] : {std::pair<std::size_t, float>{515, 2}, {5, 0.003F}}) {
        const auto in = random(3 * width, size, size);
        const auto gain = random(width);
        const auto bias = random(width);
        std::vector<double> want;
        for (std::size_t start = 0; start < in.size(); start += width) {
            double mean = 0;
            double mean_square = 0;
            for (std::size_t i = start; i < start + width; ++i) {
                mean += widen(in[i]) / static_cast<double>(width);
                mean_square += std::pow(widen(in[i]), 2) / static_cast<double>(width);
            }
            const double deviation = std::sqrt(mean_square - mean * mean + 1e-5);
            for (std::size_t i = 0; i < width; ++i)
                want.push_back((widen(in[start + i]) - mean) / deviation * widen(gain[i]) + widen(bias[i]));
        }
        Buffer<Bf16> out(device(), in.size());
        device().layer_norm(out.span(), Buffer(device(), in).span(), Buffer(device(), gain).span(),
                            Buffer(device(), bias).span());
        expect_close(out, want, 1, 1e-5);
    }
}

TEST_F(DeviceOps, CausalSoftmax) {
    constexpr std::size_t length = 259;
    constexpr float scale = 0.25F;                           // A power of two, so that scaling does not round.
    const auto scores = random(2 * length * length, 400, 8); // Scaled, they overflow FP32's exp() unless shifted.
    std::vector<double> want(scores.size());
    for (std::size_t row = 0; row < 2 * length; ++row) {
        const auto weight = [&](std::size_t i) { return std::exp(double{scale} * widen(scores[row * length + i])); };
        double total = 0;
        for (std::size_t i = 0; i <= row % length; ++i)
            total += weight(i);
        for (std::size_t i = 0; i <= row % length; ++i)
            want[row * length + i] = weight(i) / total;
    }
    Buffer<Bf16> buffer(device(), scores);
    device().causal_softmax(buffer.span(), length, scale);
    expect_close(buffer, want, 1, 1e-6);
}

TEST_F(DeviceOps, AddAndSwiglu) {
    constexpr std::size_t count = 600'001; // More than one element for each thread of a full grid.
    const auto left = random(count, 0, 4);
    const auto right = random(count);
    std::vector<double> sums(count);
    std::vector<double> gated(count);
    for (std::size_t i = 0; i < count; ++i) {
        const double x = widen(left[i]);
        sums[i] = x + widen(right[i]);
        gated[i] = x * std::exp(x) / (std::exp(x) + 1) * widen(right[i]);
    }
    const Buffer<Bf16> operand(device(), right);
    Buffer<Bf16> values(device(), left);
    device().add(values.span(), operand.span());
    expect_close(values, sums, 1, 0);
    values.upload(left);
    device().swiglu(values.span(), operand.span());
    expect_close(values, gated, 2, 1e-6);
}

TEST_F(DeviceOps, ArgmaxTakesTheFirstOfEqualsAndPassesOverNan) {
    constexpr std::size_t width = 1001;
    auto rows = random(4 * width, -50);
    rows[1000] = narrow(-1);
    rows[width + 200] = rows[width + 257] = rows[width + 456] = narrow(9);
    rows[2 * width] = narrow(not_a_number);
    rows[2 * width + 512] = narrow(9);
    std::fill(rows.begin() + 3 * width, rows.end(), narrow(not_a_number));
    Buffer<std::int32_t> out(device(), std::vector{-1, -1, -1, -1});
    device().argmax(out.span(), Buffer(device(), rows).span());
    EXPECT_EQ(out.download(), (std::vector{1000, 200, 512, 0}));
}

TEST_F(DeviceOps, ScanSumsSignedBitsBeyond32BitsAndCountsNonFinite) {
    constexpr std::int64_t ordinary = 600'000;
    std::vector values(ordinary, narrow(-1)); // 0xBF80 is -16512.
    values.insert(values.end(), {narrow(infinity), narrow(-infinity), narrow(not_a_number), Bf16{0x7F7F}});
    const Buffer<Bf16> buffer(device(), values);
    for (int round = 0; round < 2; ++round) { // Nothing may carry over.
        const TensorScan scan = device().scan(buffer.span());
        EXPECT_EQ(scan.checksum, -16512 * ordinary + 0x7F80 - 128 + 0x7FC0 + 0x7F7F);
        EXPECT_EQ(scan.non_finite, 3);
    }
}

TEST_F(DeviceOps, TheHashIsTheCpusAtAnyAlignmentAndTellsAnyTwoElementsSwapped) {
    const std::vector<Bf16> values = RandomStream(9).normal(300'000);
    Buffer<Bf16> buffer(device(), values);
    CpuDevice cpu;
    for (const auto& [first, count] : {std::pair{0, 300'000}, {0, 299'999}, {3, 70'002}, {8, 13}, {8, 1}}) {
        EXPECT_EQ(device().scan(buffer.span().subspan(first, count)).hash,
                  cpu.scan(std::span(values).subspan(first, count)).hash)
            << first << ", " << count;
    }
    const TensorScan whole = device().scan(buffer.span());
    for (const std::size_t distance : {1, 2, 4, 8, 256, 32'000, 299'999}) {
        std::vector<Bf16> swapped = values;
        ASSERT_NE(swapped[0].bits, swapped[distance].bits);
        std::swap(swapped[0], swapped[distance]);
        buffer.upload(swapped);
        const TensorScan scan = device().scan(buffer.span());
        EXPECT_EQ(scan.checksum, whole.checksum);
        EXPECT_NE(scan.hash, whole.hash) << distance;
    }
}

} // namespace
} // namespace nightjar::runner

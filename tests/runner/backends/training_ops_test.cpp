// What nn/gradient_test.cpp does not reach: the optimizer, the lanes and the scans that do not wait.

#include "runner/nn/random_stream.h"
#include "runner/workloads/tensor_log.h"
#include "tests/runner/support/backend_test.h"

#include <algorithm>
#include <cmath>

namespace nightjar::runner {
namespace {

using TrainingOps = BackendTest;

TEST_F(TrainingOps, AdamWFollowsItsDefinition) {
    constexpr std::size_t count = 1008;
    RandomStream stream(3);
    const auto weights = stream.normal(count);
    const auto means = stream.normal(count);
    const auto gradients = stream.normal(count);
    const auto device = open_device();
    Buffer<Bf16> on_weights(*device, weights);
    Buffer<Bf16> on_means(*device, means);
    Buffer<Bf16> on_squares(*device, std::vector(count, narrow(2)));
    const Buffer<Bf16> on_gradients(*device, gradients);
    // Large factors, so that each of them moves the result by much more than rounding does.
    device->adamw(on_weights.span(), on_means.span(), on_squares.span(), on_gradients.span(),
                  {.decay = 0.75F,
                   .mean_rate = 0.25F,
                   .square_keep = 0.625F,
                   .square_rate = 0.375F,
                   .square_correction_root = 0.5F,
                   .epsilon = 1,
                   .step_size = 3});

    const auto new_weights = on_weights.download();
    const auto new_means = on_means.download();
    const auto new_squares = on_squares.download();
    for (std::size_t i = 0; i < count; ++i) {
        const double gradient = widen(gradients[i]);
        const double mean = 0.75 * widen(means[i]) + 0.25 * gradient;
        const double square = 0.625 * 2 + 0.375 * gradient * gradient;
        const double decayed = 0.75 * widen(weights[i]);
        const double update = 3 * mean / (std::sqrt(square) / 0.5 + 1);
        ASSERT_NEAR(widen(new_means[i]), mean, bf16_unit_roundoff * std::abs(mean) + 1e-6);
        ASSERT_NEAR(widen(new_squares[i]), square, 2 * bf16_unit_roundoff * square);
        ASSERT_NEAR(widen(new_weights[i]), decayed - update,
                    bf16_unit_roundoff * (2 * std::abs(decayed) + 6 * std::abs(update)));
    }
}

TEST_F(TrainingOps, ALaneFollowsEarlierWorkAndIsWaitedFor) {
    constexpr std::size_t count = 1 << 22;
    const auto device = open_device();
    const auto pinned = device->allocate_pinned(count);
    Buffer<Bf16> uploaded(*device, count);
    Buffer<Bf16> copied(*device, count);
    Buffer<Bf16> source(*device, count);
    std::fill_n(pinned.get(), count, narrow(3));
    device->fill(source.span(), 4);
    device->fork(Stream::copies, [&] { device->upload_pinned(uploaded.span(), pinned.get()); });
    device->fork(Stream::collectives, [&] { device->copy(copied.span(), source.span()); });
    device->join(Stream::copies);
    device->join(Stream::collectives);
    device->add(copied.span(), uploaded.span());
    EXPECT_EQ(std::ranges::count(copied.download(), narrow(7).bits, &Bf16::bits), count);
}

TEST_F(TrainingOps, TheTensorLogScansAnyPartAndEmptiesWhenTaken) {
    const auto device = open_device();
    const auto values = RandomStream(4).normal(100'000);
    const Buffer<Bf16> buffer(*device, values);
    TensorLog log(*device, 1);
    for (const auto& [first, count] : {std::pair{0, 99'999}, {3, 70'001}, {8, 5}, {16, 0}}) {
        std::int64_t expected = 0;
        for (const Bf16 value : std::span(values).subspan(first, count))
            expected += static_cast<std::int16_t>(value.bits);
        log.record("part", buffer.span().subspan(first, count));
        EXPECT_THROW(log.record("one too many", 0.0F), std::length_error);
        EXPECT_EQ(log.take().at(0).scan.checksum, expected) << first;
    }
}

} // namespace
} // namespace nightjar::runner

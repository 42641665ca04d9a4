#include "runner/backends/cpu/cpu_device.h"

#include "runner/backends/operations/operation.h"
#include "runner/base/host.h"
#include "runner/base/vocabulary.h"
#include "runner/tree_gemm/cpu_tree_gemm.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

namespace nightjar::runner {

std::size_t CpuDevice::free_bytes() {
    return free_host_bytes();
}

void* CpuDevice::allocate(std::size_t bytes) {
    void* memory = std::calloc(bytes, 1);
    if (memory == nullptr)
        throw OutOfMemory("could not allocate " + std::to_string(bytes) + " bytes of host memory");
    return memory;
}

void CpuDevice::release(void* memory) noexcept {
    std::free(memory);
}

void CpuDevice::upload(void* device, const void* host, std::size_t bytes) {
    std::memcpy(device, host, bytes);
}

void CpuDevice::download(void* host, const void* device, std::size_t bytes) {
    std::memcpy(host, device, bytes);
}

double CpuDevice::time_ms(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

void CpuDevice::add_scalar(std::span<float> values, float addend) {
    for (float& value : values)
        value += addend;
}

float CpuDevice::sum(std::span<const float> values) {
    return std::accumulate(values.begin(), values.end(), 0.0F);
}

TreeGemmLaunch CpuDevice::tree_gemm(const TreeGemm& product) {
    return cpu_tree_gemm(product);
}

void CpuDevice::embed(std::span<Bf16> out, std::span<const Bf16> table, std::span<const std::int32_t> tokens) {
    const std::size_t width = out.size() / tokens.size();
    for (std::size_t row = 0; row < tokens.size(); ++row)
        std::copy_n(&table[static_cast<std::size_t>(tokens[row]) * width], width, &out[row * width]);
}

void CpuDevice::layer_norm(std::span<Bf16> out, std::span<const Bf16> in, std::span<const Bf16> gain,
                           std::span<const Bf16> bias) {
    const std::size_t width = gain.size();
    for (std::size_t start = 0; start < in.size(); start += width) {
        const auto row = in.subspan(start, width);
        float total = 0;
        for (const Bf16 value : row)
            total += widen(value);
        const float mean = total / static_cast<float>(width);
        float squares = 0;
        for (const Bf16 value : row)
            squares += (widen(value) - mean) * (widen(value) - mean);
        const float scale = 1 / std::sqrt(squares / static_cast<float>(width) + layer_norm_epsilon);
        for (std::size_t i = 0; i < width; ++i)
            out[start + i] = narrow((widen(row[i]) - mean) * scale * widen(gain[i]) + widen(bias[i]));
    }
}

void CpuDevice::causal_softmax(std::span<Bf16> scores, int length, float scale) {
    const auto width = static_cast<std::size_t>(length);
    std::vector<float> weights;
    for (std::size_t index = 0; index < scores.size() / width; ++index) {
        const auto row = scores.subspan(index * width, width);
        weights.resize(index % width + 1);
        for (std::size_t i = 0; i < weights.size(); ++i)
            weights[i] = round_to_bf16(widen(row[i]) * scale);
        const float largest = std::ranges::max(weights);
        for (float& weight : weights)
            weight = std::exp(weight - largest);
        const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
        for (std::size_t i = 0; i < width; ++i)
            row[i] = narrow(i < weights.size() ? weights[i] / total : 0);
    }
}

void CpuDevice::add(std::span<Bf16> values, std::span<const Bf16> addend) {
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = narrow(widen(values[i]) + widen(addend[i]));
}

void CpuDevice::swiglu(std::span<Bf16> gate, std::span<const Bf16> up) {
    for (std::size_t i = 0; i < gate.size(); ++i) {
        const float x = widen(gate[i]);
        gate[i] = narrow(round_to_bf16(x / (1 + std::exp(-x))) * widen(up[i]));
    }
}

void CpuDevice::argmax(std::span<std::int32_t> out, std::span<const Bf16> rows) {
    const std::size_t width = rows.size() / out.size();
    for (std::size_t row = 0; row < out.size(); ++row) {
        float largest = -std::numeric_limits<float>::infinity();
        out[row] = 0;
        for (std::size_t i = 0; i < width; ++i) {
            if (const float value = widen(rows[row * width + i]); value > largest) {
                largest = value;
                out[row] = static_cast<std::int32_t>(i);
            }
        }
    }
}

TensorScan CpuDevice::scan(std::span<const Bf16> values) {
    TensorScan result;
    for (const Bf16 value : values) {
        result.checksum += static_cast<std::int16_t>(value.bits);
        result.non_finite += is_finite(value) ? 0 : 1;
    }
    constexpr std::size_t size = operations::hashed_word_size;
    const std::size_t whole_words = values.size() / size;
    for (std::size_t word = 0; word < whole_words; ++word)
        result.hash += operations::hash_word(&values[word * size], size, word);
    if (const std::size_t rest = values.size() % size; rest > 0)
        result.hash += operations::hash_word(&values[whole_words * size], rest, whole_words);
    return result;
}

void CpuDevice::scan_into(TensorScan* total, std::span<const Bf16> values) {
    const TensorScan result = scan(values);
    total->checksum += result.checksum;
    total->non_finite += result.non_finite;
    total->hash += result.hash;
}

void CpuDevice::copy(std::span<Bf16> out, std::span<const Bf16> in) {
    std::ranges::copy(in, out.begin());
}

std::shared_ptr<Bf16[]> CpuDevice::allocate_pinned(std::size_t count) {
    return std::make_unique<Bf16[]>(count);
}

void CpuDevice::upload_pinned(std::span<Bf16> out, const Bf16* pinned) {
    std::copy_n(pinned, out.size(), out.begin());
}

void CpuDevice::fork(Stream stream, std::function<void()> work) {
    std::future<void>& last = m_streams.at(static_cast<std::size_t>(stream));
    last = std::async(std::launch::async, [before = std::move(last), task = std::move(work)]() mutable {
        if (before.valid())
            before.get();
        task();
    });
}

void CpuDevice::join(Stream stream) {
    if (std::future<void>& last = m_streams.at(static_cast<std::size_t>(stream)); last.valid())
        last.get();
}

void CpuDevice::synchronize() {
    join(Stream::copies);
    join(Stream::collectives);
}

namespace {

/// One thread that plays every lane in turn.
struct SerialTeam {
    template <typename Body>
    void each(std::size_t count, Body body) const {
        for (std::size_t i = 0; i < count; ++i)
            body(i);
    }

    template <typename Fold, typename Term>
    float reduce(Fold fold, std::size_t count, Term term) const {
        using operations::fold_width;
        std::array<float, operations::team_size> lanes{};
        for (std::size_t lane = 0; lane < lanes.size(); ++lane)
            lanes[lane] = operations::fold_lane(fold, lane, count, term);
        for (std::size_t group = 0; group < lanes.size(); group += fold_width) {
            for (std::size_t distance = fold_width / 2; distance > 0; distance /= 2) {
                for (std::size_t lane = group; lane < group + distance; ++lane)
                    lanes[lane] = fold(lanes[lane], lanes[lane + distance]);
            }
        }
        return operations::fold_groups(fold, lanes.data());
    }
};

} // namespace

void CpuDevice::run(const Operation& operation) {
    std::visit(
        [](const auto& work) {
            for (std::size_t item = 0; item < work.items(); ++item)
                work(SerialTeam{}, item);
        },
        operation.work);
}

} // namespace nightjar::runner

#include "runner/report/npy.h"

#include "runner/report/atomic_file.h"

#include <fmt/format.h>

#include <algorithm>

namespace nightjar::runner {
namespace {

/// Format 1.0: magic and version, the header's length in two bytes, then the header, padded to a multiple of 64.
void write_npy(const std::string& path, std::string_view type, std::span<const std::byte> data,
               const std::vector<std::size_t>& shape) {
    std::string file("\x93NUMPY\x01\x00", 8);
    std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}", type, fmt::join(shape, ", "));
    header.append(63 - (file.size() + 2 + header.size()) % 64, ' ').push_back('\n');
    file.push_back(static_cast<char>(header.size() % 256));
    file.push_back(static_cast<char>(header.size() / 256));
    file.append(header).append(reinterpret_cast<const char*>(data.data()), data.size());
    write_atomically(path, file);
}

} // namespace

void save_npy(const std::string& path, std::span<const std::int32_t> values, const std::vector<std::size_t>& shape) {
    write_npy(path, "<i4", std::as_bytes(values), shape);
}

void save_npy(const std::string& path, std::span<const Bf16> values, const std::vector<std::size_t>& shape) {
    std::vector<float> wide(values.size());
    std::ranges::transform(values, wide.begin(), widen);
    write_npy(path, "<f4", std::as_bytes(std::span(wide)), shape);
}

} // namespace nightjar::runner

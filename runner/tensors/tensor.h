#pragma once

#include "runner/base/bf16.h"
#include "runner/tensors/matrix_view.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace nightjar::runner {

/// The input is at fault, and the message says how.
class TensorError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

using TensorShape = std::vector<std::size_t>;

/// Row-major, in this machine's byte order.
struct Tensor {
    Dtype dtype = Dtype::fp32;
    TensorShape shape;
    std::vector<std::byte> data;
    /// Empty if its format has no names.
    std::string name;

    /// The last dimension as columns, and all the others as rows.
    MatrixView as_matrix() const;
};

struct TensorChoice {
    /// Needed where a file holds several tensors. A format without names ignores it.
    std::optional<std::string> name{};
    /// What 16-bit integers are the bits of. Without it they are refused.
    std::optional<Dtype> integers_as{};
};

/// "[8, 4096]"
std::string shape_text(const TensorShape& shape);

/// Reads a `.npy` or `.safetensors` file's content, whichever it is. Throws TensorError for anything else.
Tensor parse_tensor(std::span<const std::byte> content, const TensorChoice& choice = {});

/// A source is a path, or PATH:NAME unless a file has that whole name.
std::string path_of_source(const std::string& source);

/// A TensorError names the source.
Tensor load_tensor(const std::string& source, TensorChoice choice = {});

void save_npy(const std::string& path, std::span<const std::int32_t> values, const std::vector<std::size_t>& shape);

/// Saved as FP32, which loses nothing: NumPy has no BF16.
void save_npy(const std::string& path, std::span<const Bf16> values, const std::vector<std::size_t>& shape);

} // namespace nightjar::runner

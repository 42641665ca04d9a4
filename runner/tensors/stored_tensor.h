#pragma once

#include "runner/tensors/tensor.h"

#include <bit>

// What the readers of the formats share.

namespace nightjar::runner {

/// A tensor as a header describes it. Nothing here is trusted yet.
struct StoredTensor {
    Dtype dtype = Dtype::fp32;
    TensorShape shape{};
    std::string_view bytes{};
    std::endian byte_order = std::endian::little;
    bool column_major = false;
    std::string name{};
};

/// Allocates only after the shape has been found to match the bytes.
Tensor unpack(const StoredTensor& stored);

std::uint64_t little_endian_number(std::string_view bytes);

/// The type of a tensor stored as 16-bit integers.
Dtype dtype_of_integers(const TensorChoice& choice);

/// Text from a file, quoted, shortened, and without characters that a terminal would obey.
std::string quoted_excerpt(std::string_view text);

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// `content` begins with `npy_magic`. Format versions 1 to 3.
StoredTensor locate_in_npy(std::string_view content, const TensorChoice& choice);

/// The format has no magic: eight bytes of length, and then a JSON object.
bool looks_like_safetensors(std::string_view content);

/// Checks the chosen tensor only, so that the others may be of any type.
StoredTensor locate_in_safetensors(std::string_view content, const TensorChoice& choice);

} // namespace nightjar::runner

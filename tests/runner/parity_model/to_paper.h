#pragma once

#include "runner/backends/buffer.h"
#include "tests/runner/parity_model/paper_blocks.h"

namespace nightjar::runner::parity {

inline paper::Matrix to_paper(const Buffer<Bf16>& buffer, std::size_t columns) {
    const std::vector<Bf16> values = buffer.download();
    paper::Matrix matrix(values.size() / columns, paper::Row(columns));
    for (std::size_t i = 0; i < values.size(); ++i)
        matrix[i / columns][i % columns] = widen(values[i]);
    return matrix;
}

} // namespace nightjar::runner::parity

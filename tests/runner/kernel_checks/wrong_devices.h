#pragma once

#include "runner/backends/cpu/cpu_device.h"
#include "runner/backends/operations/operation.h"

namespace nightjar::runner {

/// Sums the ranks' terms from left to right, where it should pair them.
struct LeftFoldingDevice : CpuDevice {
    void run(const Operation& operation) override {
        const auto* sum = std::get_if<operations::TreeSum>(&operation.work);
        if (sum == nullptr)
            return CpuDevice::run(operation);
        copy({sum->out, sum->length}, {sum->terms, sum->length});
        for (std::size_t term = 1; term < sum->term_count; ++term)
            add({sum->out, sum->length}, {sum->terms + term * sum->term_stride, sum->length});
    }
};

} // namespace nightjar::runner

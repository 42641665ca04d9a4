#pragma once

#include "runner/kernel_checks/kernel_check.h"
#include "runner/kernel_checks/matrices.h"
#include "runner/kernel_checks/quantised/weights.h"
#include "runner/kernel_checks/streamk/kernel.h"

namespace nightjar::runner::streamk {

using Kernel = std::function<void(Variant, const Launch&, Load)>;

/// It knows nothing of the scales' layout, so both layouts get the same.
struct Tuning {
    Reduction reduction;
    quantised::Stripes stripes;

    /// What each tile's lock should have counted after a launch.
    std::vector<int> slices_per_tile() const;
};

/// A block for each multiprocessor, but enough of them to give every tile more than three slices, where K allows.
/// Without Stream-K, a block for each tile.
Tuning tune(Reduction reduction, int rows, quantised::WeightShape shape);

/// A finished launch, whose output is still in device memory.
struct Finished {
    GuardedOutput out;
    Telemetry telemetry;
    std::vector<int> slices_per_tile; ///< Counted by the kernel.
};

/// out = activations x weights, with the scales in one layout.
class StreamKGemm {
public:
    StreamKGemm(Device& device, const std::vector<Bf16>& activations, const quantised::Weights& weights, Tuning tuning,
                quantised::ScaleLayout layout, Kernel kernel = launch_kernel);

    Variant variant() const { return m_variant; }
    /// Launches into a fresh zeroed output with fresh zeroed locks, and waits.
    Finished run(Load load) const;

private:
    Device& m_device;
    quantised::DeviceOperands m_operands;
    quantised::Stripes m_stripes;
    Variant m_variant;
    Kernel m_kernel;
};

} // namespace nightjar::runner::streamk

namespace nightjar::runner {

/// Packed against unpacked scales, with ordered and then atomic adds, or with `disable_stream_k` without Stream-K.
std::string check_streamk(const KernelCheckContext& context);
std::string check_streamk_kernel(const KernelCheckContext& context, const streamk::Kernel& kernel);

} // namespace nightjar::runner

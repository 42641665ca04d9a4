#include "runner/backends/buffer.h"
#include "runner/backends/fault_injector.h"
#include "runner/workloads/tensor_log.h"
#include "runner/workloads/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace nightjar::runner {
namespace {

constexpr std::size_t smoke_elements = 8;

class GpuSmoke final : public Workload {
public:
    explicit GpuSmoke(const WorkloadContext& context) : m_context(context), m_warm_up(context.device, smoke_elements) {
        context.device.add_scalar(m_warm_up.span(), 1);
        context.device.sum(m_warm_up.span());
    }

    Trial run_trial() override {
        Device& device = m_context.device;
        const FaultInjector injector(device, m_context.job.injection);
        m_context.announce("adding and summing", 0);

        const Stopwatch step;
        Buffer<float> values(device, smoke_elements);
        device.add_scalar(values.span(), 1);
        device.synchronize();
        injector.strike(values.span());
        const double sum = device.sum(values.span());
        injector.delay(step);
        const double step_ms = step.milliseconds();

        const double expected = smoke_elements;
        const double allowed = 0.01 * std::max(expected, std::abs(sum));
        const bool finite = std::isfinite(sum);
        Fingerprint fingerprint;
        for (const float value : values.download())
            fingerprint.add(std::bit_cast<std::uint32_t>(value));
        fingerprint.add(std::bit_cast<std::uint64_t>(sum));
        return {.mean_step_time_ms = step_ms,
                .metrics = {{"n", smoke_elements},
                            {"expected", expected},
                            {"sum", sum},
                            {"output_checksum", std::bit_cast<std::int32_t>(static_cast<float>(sum))},
                            {"output_hash", fingerprint.value()}},
                .checks = {{.name = "expected sum",
                            .passed = finite && std::abs(sum - expected) <= allowed,
                            .detail = fmt::format("The sum is {}; expected {}, within 1%.", sum, expected),
                            .fault = finite ? Fault::corruption : Fault::non_finite}}};
    }

private:
    const WorkloadContext& m_context;
    Buffer<float> m_warm_up; ///< Kept, or the driver would give its page back and a trial would time getting another.
};

} // namespace

Demand gpu_smoke_demand(int) {
    return {.memory_bytes = smoke_elements * sizeof(float)};
}

std::unique_ptr<Workload> set_up_gpu_smoke(const WorkloadContext& context) {
    return std::make_unique<GpuSmoke>(context);
}

} // namespace nightjar::runner

#include "runner/backends/backend.h"
#include "runner/backends/cpu/cpu_device.h"
#include "runner/base/host.h"
#include "runner/ranks/world.h"

namespace nightjar::runner {

Backend linked_backend() {
    return Backend::cpu;
}

Inventory take_inventory() {
    return {.devices = {{processor_name(), host_memory_bytes()}}, .libraries = {{"OpenBLAS", OpenBlas::version()}}};
}

std::unique_ptr<Device> open_device(int) {
    return std::make_unique<CpuDevice>();
}

Interconnect connect_ranks(Device&, World& world, const Placement&) {
    return {.collectives = dynamic_cast<MpiWorld&>(world).open_collectives()};
}

} // namespace nightjar::runner

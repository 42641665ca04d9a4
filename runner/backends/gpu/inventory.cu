#include "runner/backends/backend.h"
#include "runner/backends/gpu/gpu_blas.h"
#include "runner/base/launch.cuh"

namespace nightjar::runner {
namespace {

Inventory list_gpus() {
    int count = 0;
    check_gpu(VENDOR(GetDeviceCount)(&count), "count the devices");
    if (count == 0)
        throw std::runtime_error("the driver lists none");
    Inventory inventory;
    for (int index = 0; index < count; ++index) {
        vendor::DeviceProperties properties{};
        check_gpu(VENDOR(GetDeviceProperties)(&properties, index), "describe a device");
        inventory.devices.push_back({properties.name, properties.totalGlobalMem});
    }
    int runtime = 0;
    int driver = 0;
    check_gpu(VENDOR(RuntimeGetVersion)(&runtime), "tell its version");
    check_gpu(VENDOR(DriverGetVersion)(&driver), "tell the driver's version");
    inventory.libraries[vendor::runtime] = vendor::version_text(runtime);
    inventory.libraries[std::string(vendor::runtime) + " driver"] = vendor::version_text(driver);
    inventory.libraries.insert(gpu_blas_version());
    return inventory;
}

} // namespace

Backend linked_backend() {
    return vendor::backend;
}

Inventory take_inventory() {
    Inventory none;
    // Without a driver CUDA gives version 0 here, and elsewhere calls the driver too old, which would mislead.
    if (int driver = 0; VENDOR(DriverGetVersion)(&driver) == VENDOR(Success) && driver == 0) {
        none.reason = std::string("No ") + vendor::company + " driver is installed.";
        return none;
    }
    try {
        return list_gpus();
    } catch (const std::runtime_error& error) {
        none.reason = std::string("No usable ") + vendor::company + " GPU: " + error.what() + ".";
        return none;
    }
}

} // namespace nightjar::runner

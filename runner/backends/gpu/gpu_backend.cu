// Compiled by nvcc for the CUDA backend and by hipcc for the HIP backend.

#include "runner/backends/backend.h"
#include "runner/backends/gpu/gpu_blas.h"
#include "runner/backends/gpu/kernels.cuh"
#include "runner/backends/out_of_memory.h"

#include <algorithm>

namespace nightjar::runner {
namespace {

void check_gpu(VENDOR(Error_t) status, std::string_view doing) {
    if (status == VENDOR(Success))
        return;
    static_cast<void>(VENDOR(GetLastError)()); // Clears it, or the next launch would take the blame.
    const std::string message =
        std::string(vendor::runtime) + " could not " + std::string(doing) + " (" + VENDOR(GetErrorString)(status) + ")";
    if (status == vendor::out_of_memory)
        throw OutOfMemory(message);
    throw std::runtime_error(message);
}

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), std::size_t blocks, Arguments... arguments) {
    kernel<<<static_cast<unsigned>(blocks), kernels::block_size>>>(arguments...);
    check_gpu(VENDOR(GetLastError)(), "launch a kernel");
}

std::size_t blocks_for(std::size_t elements) {
    constexpr std::size_t enough_to_fill_a_gpu = 2048;
    return std::min(enough_to_fill_a_gpu, (elements + kernels::block_size - 1) / kernels::block_size);
}

class GpuDevice final : public Device {
public:
    std::size_t free_bytes() override {
        std::size_t free = 0;
        std::size_t total = 0;
        check_gpu(VENDOR(MemGetInfo)(&free, &total), "read the GPU's free memory");
        return free;
    }

    void* allocate(std::size_t bytes) override {
        void* memory = nullptr;
        check_gpu(VENDOR(Malloc)(&memory, bytes), "allocate " + std::to_string(bytes) + " bytes on the GPU");
        if (const auto status = VENDOR(Memset)(memory, 0, bytes); status != VENDOR(Success)) {
            release(memory);
            check_gpu(status, "clear memory");
        }
        return memory;
    }

    void release(void* memory) noexcept override { static_cast<void>(VENDOR(Free)(memory)); }

    void upload(void* device, const void* host, std::size_t bytes) override {
        check_gpu(VENDOR(Memcpy)(device, host, bytes, VENDOR(MemcpyHostToDevice)), "copy to the GPU");
    }

    void download(void* host, const void* device, std::size_t bytes) override {
        check_gpu(VENDOR(Memcpy)(host, device, bytes, VENDOR(MemcpyDeviceToHost)), "copy from the GPU");
    }

    void synchronize() override { check_gpu(VENDOR(DeviceSynchronize)(), "finish the queued work"); }

    void add_scalar(std::span<float> values, float addend) override {
        launch(kernels::add_scalar_elements, blocks_for(values.size()), values.data(), addend, values.size());
    }

    float sum(std::span<const float> values) override {
        launch(kernels::sum_row, 1, m_sum.get(), values.data(), values.size());
        return read(m_sum);
    }

    void matmul(const Matmul& product) override {
        if (!m_blas) // Slow to start, and not every cell needs it.
            m_blas = open_gpu_blas();
        m_blas->multiply(product);
    }

    void embed(std::span<Bf16> out, std::span<const Bf16> table, std::span<const std::int32_t> tokens) override {
        launch(kernels::embed_rows, tokens.size(), out.data(), table.data(), tokens.data(), out.size() / tokens.size());
    }

    void layer_norm(std::span<Bf16> out, std::span<const Bf16> in, std::span<const Bf16> gain,
                    std::span<const Bf16> bias) override {
        launch(kernels::layer_norm_rows, in.size() / gain.size(), out.data(), in.data(), gain.data(), bias.data(),
               gain.size());
    }

    void causal_softmax(std::span<Bf16> scores, int length, float scale) override {
        const auto width = static_cast<std::size_t>(length);
        launch(kernels::causal_softmax_rows, scores.size() / width, scores.data(), width, scale);
    }

    void add(std::span<Bf16> values, std::span<const Bf16> addend) override {
        launch(kernels::add_elements, blocks_for(values.size()), values.data(), addend.data(), values.size());
    }

    void swiglu(std::span<Bf16> gate, std::span<const Bf16> up) override {
        launch(kernels::swiglu_elements, blocks_for(gate.size()), gate.data(), up.data(), gate.size());
    }

    void argmax(std::span<std::int32_t> out, std::span<const Bf16> rows) override {
        launch(kernels::argmax_rows, out.size(), out.data(), rows.data(), rows.size() / out.size());
    }

    TensorScan scan(std::span<const Bf16> values) override {
        check_gpu(VENDOR(Memset)(m_scan.get(), 0, sizeof(TensorScan)), "clear memory");
        launch(kernels::scan_elements, blocks_for(values.size()), m_scan.get(), values.data(), values.size());
        return read(m_scan);
    }

private:
    /// For this class's own results: a `Buffer` would call back into it during its destruction.
    template <typename T>
    class Slot {
    public:
        Slot() { check_gpu(VENDOR(Malloc)(&m_value, sizeof(T)), "open the GPU"); }
        Slot(const Slot&) = delete;
        Slot& operator=(const Slot&) = delete;
        ~Slot() { static_cast<void>(VENDOR(Free)(m_value)); }

        T* get() const { return m_value; }

    private:
        T* m_value = nullptr;
    };

    template <typename T>
    T read(const Slot<T>& slot) {
        T value{};
        download(&value, slot.get(), sizeof value);
        return value;
    }

    Slot<float> m_sum;
    Slot<TensorScan> m_scan;
    std::unique_ptr<GpuBlas> m_blas;
};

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

std::unique_ptr<Device> open_device() {
    return std::make_unique<GpuDevice>();
}

} // namespace nightjar::runner

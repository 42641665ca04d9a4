#include "runner/backends/fault_injector.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <limits>
#include <thread>

namespace nightjar::runner {

void FaultInjector::strike(std::span<float> result) const {
    static_assert(std::endian::native == std::endian::little);
    strike_upper_half(std::as_writable_bytes(result).data() + sizeof(Bf16));
}

void FaultInjector::strike_upper_half(void* bits) const {
    if (!m_injection)
        return;
    switch (*m_injection) {
    case Injection::bitflip: {
        constexpr std::uint16_t lowest_exponent_bit = 0x80; // Halves or doubles the value, which stays plausible.
        Bf16 value{};
        m_device.download(&value, bits, sizeof value);
        value.bits ^= lowest_exponent_bit;
        m_device.upload(bits, &value, sizeof value);
        break;
    }
    case Injection::nan: {
        const Bf16 value = narrow(std::numeric_limits<float>::quiet_NaN());
        m_device.upload(bits, &value, sizeof value);
        break;
    }
    case Injection::hang:
        for (;;)
            ::pause();
    case Injection::crash: {
        const rlimit no_core_file{0, 0};
        ::setrlimit(RLIMIT_CORE, &no_core_file);
        std::raise(SIGSEGV);
        break;
    }
    case Injection::slow: break;
    }
}

void FaultInjector::delay(const Stopwatch& section) const {
    if (m_injection == Injection::slow) {
        const double delay_ms = std::max(least_delay_ms, 2 * section.milliseconds());
        std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(delay_ms));
    }
}

} // namespace nightjar::runner

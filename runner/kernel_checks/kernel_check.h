#pragma once

#include "runner/backends/device.h"
#include "runner/backends/fault_injector.h"
#include "runner/protocol/messages.h"
#include "runner/ranks/world.h"

#include <cstdint>
#include <string>

namespace nightjar::runner {

/// Is told each thing as soon as it is known, so that a later crash loses nothing. Of several ranks, rank 0 is heard.
class CaseSink {
public:
    virtual ~CaseSink() = default;

    /// The cases added from now on belong to it.
    virtual void begin_section(std::string title, std::string note) = 0;
    virtual void add(Case finished) = 0;
    /// `fraction` is of the whole check.
    virtual void progress(std::string stage, double fraction) = 0;
};

struct KernelCheckContext {
    Device& device;
    World& world;
    Collectives* collectives = nullptr; ///< Null for a single rank.
    Placement placement{};
    Backend backend = Backend::cpu;
    Scale scale = Scale::small;
    std::uint32_t seed = 0;
    KernelCheckOptions options{};
    /// A check has it strike one arm of a comparison that must be equal. It does nothing without --inject bitflip, and
    /// on any rank but the last.
    const FaultInjector& injector;
    CaseSink& sink;
};

/// Runs on every rank. The verdict follows from the cases: fail if one fails, else inconclusive if one is, each with
/// that case's detail as the reason. The sentence returned is the reason if it is pass.
using KernelCheck = std::string(const KernelCheckContext& context);

/// A `KernelCheck` of one rank, with the option `leaf`.
std::string check_gemm(const KernelCheckContext& context);

/// A `KernelCheck` of 1, 2, 4 or 8 ranks, with the option `leaf`.
std::string check_ffn(const KernelCheckContext& context);

} // namespace nightjar::runner

#pragma once

#include "models/experiments/stacks/environment_cache.h"
#include "models/experiments/stacks/factors.h"
#include "models/experiments/symptom.h"

// Which of the changes behind a finding of AORTA's this machine can try, and with which environments.
namespace nightjar {

struct Machine {
    enum class Gpu { None, Nvidia, Amd };
    Gpu gpu = Gpu::None;

    static Machine here();
    /// Without a GPU the usual index does, and no other need be reached.
    QString torchBackend() const { return gpu == Gpu::None ? QString() : "auto"; }
};

/// Two environments that differ in one factor.
struct FactorTrial {
    std::size_t factor = 0;
    std::array<EnvironmentSpec, 2> sides{};
};

struct StackPlan {
    QString findingId;
    Machine machine;
    Observation observed; ///< of the finding's cell that asks least of the machine
    Build good;
    Build bad;
    std::vector<Factor> factors{};
    std::vector<FactorTrial> trials{};

    /// Of each side, unless they turn out to differ.
    int rounds() const;
    /// What the run can show and how long it takes, to be said before it starts.
    QString prospect() const;
};

/// It downloads nothing, and may have no trials. Throws InputError unless the finding is about AORTA's cells, and
/// something changed with it.
StackPlan planStacks(const Finding& finding, const Machine& machine = Machine::here());

/// The same, with nothing in place of an error.
std::optional<StackPlan> stackPlanOf(const Finding& finding);

/// AORTA in the release that is nearest to a build's, for a requirement.
QString aortaRequirement(const Build& build);
inline const QString aortaPackage = QStringLiteral("amd-aorta");
/// How many GPUs one of AORTA's cells needs. The others run on a CPU too.
int gpusNeededBy(const QString& cell);

/// With the GPU libraries that it brings, for where an index states no size.
inline constexpr qint64 usualTorchBytes = 3'500'000'000;

struct StackDownload {
    int environments = 0; ///< that are still to be built
    qint64 bytes = 0;
    bool isEstimate = false; ///< uv is missing, or the index states no sizes

    QString text() const;
};

/// Asks the index, and fetches no package. Throws EnvironmentError, also if the disk lacks the room.
StackDownload downloadFor(const StackPlan& plan, Shell& shell);

} // namespace nightjar

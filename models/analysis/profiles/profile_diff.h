#pragma once

#include "models/analysis/comparison.h"
#include "models/readers/traces/trace.h"

// Why one run's step takes longer than another's. Times are milliseconds a step.
namespace nightjar {

enum class CauseKind { Slower, Faster, Replaced, Calls, Copy, Communication, Idle };
template <>
struct EnumNames<CauseKind> {
    static constexpr std::array names{"slower", "faster", "replaced", "calls", "copy", "communication", "idle"};
};

template <typename Value>
struct BeforeAfter {
    Value before{};
    Value after{};
};

struct Contribution {
    QString name;
    double changeMs = 0;
};

struct ProfileCause {
    CauseKind kind = CauseKind::Slower;
    QString op{};      ///< empty if the trace does not say
    QString subject{}; ///< the operator, or else the family of kernels
    double changeMs = 0;
    QString within{};                   ///< the operator or annotation around most of it
    BeforeAfter<QStringList> kernels{}; ///< longest first
    BeforeAfter<double> calls{};        ///< launches or, for idle time, the host's waits for the GPU
    BeforeAfter<QString> shapes{};      ///< these three are empty unless they changed
    BeforeAfter<QString> dimension{};
    BeforeAfter<QString> type{};
    std::vector<Contribution> parts{}; ///< the operators inside it, or what the host did; largest first
    bool isOverlap = false;            ///< it runs as long as before, and more or less of it is hidden
    bool followsOp = false;            ///< the host was in its own code, after `op`
    QString runtimeCall{};             ///< the host was in this
};

/// An operator with its kernels, or idle time with what the host did. The roots add up to the step.
struct ProfileNode {
    QString name;
    QString fullName{};
    StepPart part = StepPart::Compute;
    BeforeAfter<double> ms{};
    BeforeAfter<double> calls{};
    std::vector<ProfileNode> children{};

    double changeMs() const { return ms.after - ms.before; }
};

/// The rank that the others wait for.
struct Straggler {
    QString name;
    int rank = -1;
    double othersWaitMs = 0; ///< how much longer they spend in communication
};

/// Of one rank: the only one, or the one that waits least for the others.
struct ProfileSide {
    QString label;
    std::shared_ptr<const Trace> trace;
    int rankCount = 1;
    std::optional<Straggler> straggler{};
    QStringList notes{};
    QString missingRanks{}; ///< "rank 2", "ranks 1 to 3": those of the run that have no trace here

    double stepMs() const;
    double msIn(StepPart part) const;
    double busyMs() const { return stepMs() - msIn(StepPart::Idle); }
};

ProfileSide describeProfile(const Profile& profile);
/// With the profile on the side `after`, longest first.
std::vector<ProfileNode> treeOf(const ProfileSide& side);

struct ProfileDiff {
    ProfileSide before;
    ProfileSide after;
    Judgement judgement = Judgement::Unclear;
    std::optional<double> noiseMs{};     ///< the change that chance may give; unknown without two steps on each side
    bool isComparable = true;            ///< else a step stands against a whole trace, and no cause is named
    std::vector<ProfileCause> causes{};  ///< those that go the step's way first, and then by size
    std::optional<Contribution> scope{}; ///< where most of the change lies, if no one cause holds it
    std::vector<ProfileNode> tree{};     ///< largest change first
    QStringList notes{};
    std::optional<Contribution>
        possibleWait{}; ///< a change in communication that may be waiting for these missing ranks

    double changeMs() const { return after.stepMs() - before.stepMs(); }
};

/// Throws InputError if only one of them has GPU work.
ProfileDiff compareProfiles(const Profile& before, const Profile& after);

} // namespace nightjar

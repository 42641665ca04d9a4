#pragma once

#include "models/core/enum_names.h"

#include <QStringList>

#include <memory>
#include <vector>

// A profiler's trace, reduced to what each step spent where. Times are in milliseconds.
namespace nightjar {

/// Each moment of a step belongs to the first of the first four that is under way, so overlap never counts twice.
enum class StepPart {
    Compute,
    Copy,
    Communication,
    Idle,
    Outside, ///< GPU work that runs during a step, but was launched by none that counts
    Wait,    ///< the host waits for the GPU; it has calls, and no share of the time
};
template <>
struct EnumNames<StepPart> {
    static constexpr std::array names{"compute", "copy", "communication", "idle", "outside", "wait"};
};

struct StepShare {
    int step = 0; ///< the one that launched it
    double calls = 0;
    double runMs = 0;     ///< how long it ran
    double exposedMs = 0; ///< its share of the step, after overlap
};

/// One kernel as one operator launched it. For idle time, one thing that the host was doing.
struct TraceRow {
    StepPart part = StepPart::Compute;
    QString name{}; ///< the kernel or, for idle time, the runtime's call
    QString op{};
    /// The annotations and operators around `op`, outermost first. A backward pass lies within its forward operator.
    QStringList scope{};
    QString shapes{};
    QString types{};
    bool followsOp = false;          ///< the host was in its own code, after `op`
    std::vector<StepShare> shares{}; ///< only for the steps that have it
};

struct KernelTotal {
    QString name;
    qint64 calls = 0;
    double totalMs = 0;
};

struct TimelineBar {
    int lane = 0;
    double startMs = 0;
    double lengthMs = 0;
    StepPart part = StepPart::Compute; ///< Idle for the host's operators
    QString name{};
    QString op{};
};

/// The most typical step. Neighbours that are too short to see are one bar.
struct Timeline {
    double lengthMs = 0;
    QStringList lanes{};
    std::vector<TimelineBar> bars{};
};

/// Best first, for a run that left several.
enum class TraceFormat { PyTorch, Rocpd, RocprofJson, RocprofTrace, RocprofStatistics, NsightSummary };
template <>
struct EnumNames<TraceFormat> {
    static constexpr std::array names{"pytorch",     "rocpd",         "rocprof_json",
                                      "rocprof_csv", "rocprof_stats", "nsys_summary"};
};

struct Trace {
    QString source{};
    TraceFormat format = TraceFormat::PyTorch;
    QString device{};
    int rank = -1;          ///< if it is known
    int worldSize = 0;      ///< how many ranks the run had, if the trace says
    bool isOfCpu = false;   ///< it has no GPU work, so operators stand in for kernels
    bool missesGpu = false; ///< some or all of the GPU's work may not have been recorded
    int markedSteps = 0;
    bool hadWarmUp = false;       ///< the first step was far slower than the others, and does not count
    std::vector<double> stepMs{}; ///< of those that count, or of the whole trace; never empty
    double hostMs = 0;            ///< what the host needs for a step, when the GPU does not hold it up; 0 if unknown
    std::vector<TraceRow> rows{};
    std::vector<KernelTotal> kernels{}; ///< over the whole trace, longest first
    Timeline timeline{};
    QStringList notes{};

    /// Then its one step is the sum of its kernels, and says nothing of the clock.
    bool hasOnlyTotals() const { return format >= TraceFormat::RocprofStatistics; }
};

/// For the formats that hold nothing else. Throws InputError if there are none.
Trace traceOfTotals(TraceFormat format, std::vector<KernelTotal> kernels);

/// The traces of one run.
struct Profile {
    QString label{};
    std::vector<std::shared_ptr<const Trace>> ranks{}; ///< never empty
    QStringList notes{};
};

/// Keeps one trace of each rank, in the best format that there is. `traces` must not be empty.
Profile profileOf(const QString& label, std::vector<Trace> traces);

/// Without its source.
QByteArray packTrace(const Trace& trace);
/// Throws InputError.
Trace unpackTrace(const QByteArray& packed);

} // namespace nightjar

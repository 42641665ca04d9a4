#pragma once

#include "models/core/enum_names.h"
#include "models/core/metric.h"
#include "models/core/timestamp.h"

#include <QMap>
#include <QString>
#include <QStringList>

#include <memory>
#include <optional>
#include <vector>

namespace nightjar {

enum class Verdict { Pass, Fail, Record, Skip };
template <>
struct EnumNames<Verdict> {
    static constexpr std::array names{"pass", "fail", "record", "skip"};
};
inline constexpr std::array allVerdicts{Verdict::Pass, Verdict::Fail, Verdict::Record, Verdict::Skip};

enum class BuildStatus { Passing, Failing, Partial, Recording, Broken };
template <>
struct EnumNames<BuildStatus> {
    static constexpr std::array names{"passing", "failing", "partial", "recording", "broken"};
};

class VerdictCounts {
public:
    int operator[](Verdict verdict) const { return m_counts.at(static_cast<std::size_t>(verdict)); }
    void add(Verdict verdict, int count = 1) { m_counts.at(static_cast<std::size_t>(verdict)) += count; }

    int total() const;
    /// pass / (pass + fail). Records and skips are ungraded, so without either there is no rate.
    std::optional<double> passRate() const;
    /// "15 pass, 1 fail"
    QString text() const;

private:
    std::array<int, allVerdicts.size()> m_counts{};
};

/// One sentence that explains the term.
QString meaningOf(Verdict verdict);
QString meaningOf(BuildStatus status);

/// The backend of a run that AORTA itself made.
inline const QString originalBackend = QStringLiteral("original");
inline constexpr qint64 recipeSeed = 1234;

/// How a trial failed.
enum class Fault { NonFinite, Corruption, Divergence, Crash, Hang, OutOfMemory, NoDevice, Unknown };
template <>
struct EnumNames<Fault> {
    static constexpr std::array names{"non_finite", "corruption",    "divergence", "crash",
                                      "hang",       "out_of_memory", "no_device",  "error"};
};

struct LocalCheck {
    QString name;
    bool passed = false;
    QString detail;
};

/// What nightjar-runner adds to a row.
struct LocalResult {
    QString scale;
    int ranks = 1;
    std::optional<Fault> fault;
    std::vector<LocalCheck> checks;
    QStringList notes{};
};

/// What nightjar-runner adds to a report.
struct LocalEnvironment {
    QString runnerVersion;
    QString backend;
    QString vendor; ///< "nvidia", "amd" or "cpu"
    QString device;
    qint64 seed = 0;
    QString injectedFault;
    QMap<QString, QString> libraries;
    QString environment{}; ///< the variables and library folder that the user set for it

    /// "NCCL 2.28.3", for each.
    QStringList libraryTexts() const {
        QStringList texts;
        for (const auto& [name, version] : libraries.asKeyValueRange())
            texts << (version.contains(name) ? version : name + ' ' + version);
        return texts;
    }
};

/// What a matrix.json holds of one cell beyond the report's row.
struct MatrixCell {
    QString name;
    std::optional<double> meanStepTimeMs{};
    std::optional<double> meanWallClockSec{};
    std::vector<double> stepTimesMs{}; ///< warm-up included
    QStringList failureHints{};
};

/// ".../WORKLOAD/TIME/matrix.json" gives "WORKLOAD/TIME", which is the same wherever the file is moved with its
/// folders.
inline QString matrixFolderOf(const QString& path) {
    return path.section('/', -3, -2);
}

/// A bound that the nightly applied.
struct Bound {
    QString metric;
    QString policy; ///< "min", "max" or "equal"; kept as text because reports may hold others
    std::optional<double> observed;
    std::optional<double> limit; ///< without one, the metric only has to exist

    bool holds() const;
};

struct Trials {
    int total = 0;
    int passed = 0;
    int failed = 0;
    int errored = 0;
};

/// One row of a report: a cell, or a whole entry that produced no cells.
struct Result {
    // What a pass over years of rows looks at comes first, to share cache lines.
    QString cell; ///< "entry::name", or just the entry's name when the row stands for the whole entry
    Verdict verdict = Verdict::Skip;
    int position = 0; ///< in the report's `entries`
    Measurements measurements;
    QString stepTimeSource;
    QString entry;
    QString recipe;
    QStringList reasons;
    QString error;
    std::vector<Bound> bounds;
    std::optional<Trials> trials;
    std::optional<LocalResult> local;
    QString matrixFolder{}; ///< known while importing; a loaded row has `matrix` instead
    std::shared_ptr<const MatrixCell> matrix{};

    std::optional<double> value(const QString& metric) const { return measurements.value(metric); }
    bool isWholeEntry() const { return cell.size() == entry.size(); }
    /// The extra row by which the nightly says that nothing ran. It is no cell.
    bool isOutageMarker() const;
    bool ran() const { return verdict != Verdict::Skip && !isOutageMarker(); }
    /// The reasons, and the error unless a reason already quotes it.
    QStringList explanations() const;
};

QString cellKey(const QString& entry, const QString& cellName);
QString entryOf(const QString& cell);

/// The bounds of a regression_baselines.yaml, by cell.
using Baselines = QMap<QString, std::vector<Bound>>;

inline const QString gateLane = QStringLiteral("gate");
inline const QString localLane = QStringLiteral("local");

/// The toolchain. An empty part is unknown.
struct Stack {
    QString rocm;
    QString torch;
    QString hip;
    QString baseImage;

    bool operator==(const Stack&) const = default;
    /// "ROCm 7.2.4 · torch 2.10.0"; empty when both are unknown.
    QString label() const;
};

/// Builds whose numbers may be drawn as one line: a lane, and for local runs also one device and set-up.
struct Track {
    QString lane = gateLane;
    QString setup;

    bool operator==(const Track&) const = default;
    QString label() const { return setup.isEmpty() ? lane : lane + ": " + setup; }
};

/// The loader shares one copy of each name, so equal names are nearly always told by their address.
inline bool isSameName(const QString& a, const QString& b) {
    return (a.constData() == b.constData() && a.size() == b.size()) || a == b;
}

/// One night of one lane, or one local run. Lane and time identify it.
struct Build {
    qint64 id = 0; ///< of this revision in the store
    QString lane = gateLane;
    Timestamp generatedAt;
    Stack stack;
    QString headSha;
    QString aortaVersion;
    QString error;
    QList<Result> results; ///< shared between one History and the next
    std::optional<LocalEnvironment> local;
    QString source;
    QString project;
    int revision = 1;
    QString digest; ///< of the stored report. Unlike an id, it is never given to another

    /// The digest of the first build in a row with these cells and metrics, so that a scan of names can skip the rest.
    QString layout;

    bool sharesLayoutWith(const Build& other) const { return !layout.isEmpty() && isSameName(layout, other.layout); }
    /// The cell's row, else the row that stands for its whole entry, else null.
    const Result* find(const QString& cell) const;
    /// The same rows in the same order, as from one night to the next it mostly has.
    bool hasCellsOf(const Build& other) const;
    /// Every row, as in the report's own summary.
    VerdictCounts rowCounts() const;
    /// Without the outage marker, which would read as a failing cell.
    VerdictCounts cellCounts() const;
    BuildStatus status() const;
    Track track() const;
    bool hasInjectedFault() const { return local && !local->injectedFault.isEmpty(); }
    /// What the report says about why nothing ran.
    QStringList outageReasons() const;
    /// "gate 2026-08-26"
    QString label() const { return lane + ' ' + dateText(generatedAt); }
    QString shortSha() const { return headSha.left(8); }
};

/// Oldest first, pointing into a History.
using BuildList = std::vector<const Build*>;

/// In lower case. Throws InputError unless it is empty or a plain word.
QString checkedProject(const QString& name);

/// A project has lanes of its own, such as "team-b/gate", so that nothing joins its nights with another's.
QString laneInProject(const QString& project, const QString& lane);

/// "gate", or a project's.
bool isGateLane(const QString& lane);

/// "= 33904201", "≤ 2.3995 ms"
QString expectedText(const Bound& bound);
/// With enough digits to tell it from the limit.
QString observedText(const Bound& bound);

} // namespace nightjar

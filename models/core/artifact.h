#pragma once

#include "models/core/enum_names.h"
#include "models/core/timestamp.h"
#include "runner/parity/verdict.h"

#include <QMap>
#include <QStringList>

#include <map>
#include <variant>
#include <vector>

namespace nightjar {

/// What nightjar-runner adds to an artifact of its own.
struct LocalOrigin {
    QString runId{}; ///< the same in all files of one run
    std::optional<Timestamp> startedAt{};
    QString backend{};
    QString scale{};
    qint64 seed = 0;
    QString deliberateFault{}; ///< in words; empty in an honest run
    QStringList notes{};
};

/// What produced an artifact.
struct Provenance {
    QStringList commits{}; ///< several when its files disagree
    bool treeDirty = false;
    QString provider{};
    QString binary{};
    QMap<QString, QString> environment{};
    std::optional<LocalOrigin> local{};
    QString project{};

    /// Empty if none is named, or none was used.
    QString gpu() const { return environment.value("gpu").startsWith("none") ? QString() : environment.value("gpu"); }
    bool hasDeliberateFault() const { return local && !local->deliberateFault.isEmpty(); }
    /// "04db7269", "2 commits"
    QString commitLabel() const;
    /// Results can stand in for each other only within one set-up: the same program, device and size.
    QString setup() const;
};

inline const QString kernelCheckKind = QStringLiteral("nightjar_kernel_check");

enum class DiagnosisVerdict { Identical, Rounding, Defect, Undecided };
template <>
struct EnumNames<DiagnosisVerdict> {
    static constexpr std::array names{"identical", "rounding", "defect", "undecided"};
};

/// How many elements differ in each cell of a grid that is laid over the tensor.
struct MismatchMap {
    int rows = 0;
    int columns = 0;
    int cellRows = 1;
    int cellColumns = 1;
    std::vector<double> counts{}; ///< row by row
};

struct UlpBin {
    double low = 0;
    double high = 0;
    double count = 0;

    /// "1", "3–4"
    QString label() const;
};

/// An output that the declared arithmetic cannot give.
struct Counterexample {
    QString side;
    QString place; ///< "row 3, column 17"
    std::optional<double> observed;
    std::optional<double> exact;
    std::optional<double> low;
    std::optional<double> high;
    QString inputs;
};

/// Why two tensors differ.
struct Diagnosis {
    DiagnosisVerdict verdict = DiagnosisVerdict::Undecided;
    double differing = 0;
    QString reason{};
    QStringList evidence{};
    QString pattern{};
    QString first{};
    QString second{};
    std::array<double, 2> shape{};
    std::optional<Counterexample> counterexample{};
    MismatchMap map{};
    std::vector<UlpBin> histogram{};
};

/// `Observed` is what a control or the vendor's library did, which is never a failure.
enum class CaseOutcome { Pass, Fail, Observed, Inconclusive };
template <>
struct EnumNames<CaseOutcome> {
    static constexpr std::array names{"pass", "fail", "observed", "inconclusive"};
};

struct CheckCase {
    QString section;
    QString sectionNote;
    QString name;
    CaseOutcome outcome = CaseOutcome::Inconclusive;
    QString detail{};
    QList<std::pair<QString, QString>> axes{}; ///< its place in a matrix
    std::optional<bool> isEqual{};
    std::optional<double> timeMs{};
    std::optional<double> relativeError{}; ///< against FP64
    QMap<QString, QString> launch{};
    std::optional<Diagnosis> diagnosis{};

    QString fullName() const { return section + ": " + name; }
    /// "0.52%"; empty without one.
    QString errorText() const;
    QString timeText() const;
};

/// What `nightjar-runner check` or `diff` wrote.
struct KernelCheck {
    QString name; ///< "gemm", "diff"
    Provenance provenance{};
    QString statedVerdict{};
    QString reason{};
    QString covers{};
    QString error{};
    QMap<QString, QString> options{};
    std::vector<CheckCase> cases{};

    /// Of the user's own tensors, and so no check that can be repeated.
    bool isDiff() const { return name == "diff"; }
};

/// Those that the runner has.
const QStringList& kernelCheckNames();

inline const QString parityReportKind = QStringLiteral("qwen3_next_distributed_logprob_parity");
/// The library's own all-reduce, which is meant to vary: it shows that the settings changed the order of addition.
inline const QString parityControl = QString::fromUtf8(QByteArrayView(runner::parity::control_point));

/// An empty value was not set.
using Variables = QMap<QString, QString>;

/// What one rank wrote in one launch.
struct RankFile {
    int rank = 0;
    int ranksInScope = 0; ///< the N of its scope "tpN_..."
    Provenance provenance{};
    int tokens = 0;
    Variables variables{};
    QString repeatOf{};
    QString error{}; ///< set unless it finished
    QMap<QString, QString> digests{};
    QMap<QString, bool> flags{}; ///< under the names that a report gives them
    QString setting{};           ///< these two only from our own runner
    QStringList plannedSettings{};

    /// Digests mean the same only where this is equal.
    QString digestDomain() const;
};

/// The ranks, started once under one setting.
struct ParityLaunch {
    QString name;
    Variables variables{};
    QString repeatOf{};
    QString error{};
    std::map<int, RankFile> ranks{};
};

/// One tensor that every rank hashed under every setting.
struct ParityPoint {
    QString name;
    std::vector<int> digestsPerRank; ///< distinct digests over the launches; 1 is invariant, and 0 is no evidence
    bool ranksDisagree = false;      ///< as a report states it, for when its rank files are not there

    bool varies() const;
    bool isControl() const { return name == parityControl; }
};

/// A report, rank files, or both.
struct ParitySweep {
    Provenance provenance;
    std::vector<ParityLaunch> launches;
    std::vector<ParityPoint> points; ///< in model order
    int rankCount = 0;
    QMap<QString, bool> flags; ///< from the rank files where they tell, else as the report states them
    bool hasReport = false;
    bool reportHasOtherCounts = false; ///< than its rank files give

    std::optional<bool> flag(const QString& name) const;
    const ParityPoint* point(const QString& name) const;
    const ParityLaunch* launch(const QString& name) const;
    std::vector<const RankFile*> rankFiles() const;
    /// Launches other than declared repeats.
    int settingCount() const;
    void sortPoints();
};

/// The 18 points of the Qwen3-Next check, in model order.
const QStringList& knownParityPoints();

/// Every point that any of them has, in model order.
QStringList pointsOfAll(const std::vector<const ParitySweep*>& sweeps);

/// "NCCL_ALGO=Ring NCCL_PROTO=LL", or "nothing set".
QString variablesText(const Variables& variables);

enum class ArtifactVerdict { Pass, Fail, Inconclusive };
template <>
struct EnumNames<ArtifactVerdict> {
    static constexpr std::array names{"pass", "fail", "inconclusive"};
};

/// A file that is found beside sweeps. It is kept and shown, but not interpreted.
struct OtherArtifact {
    QString kind;
    Provenance provenance;
    std::optional<bool> statesPass;
};

using ArtifactContent = std::variant<ParitySweep, KernelCheck, OtherArtifact>;

/// One file's place in an artifact.
struct ArtifactPart {
    static constexpr int noRank = -1;

    QString launch{}; ///< empty for a report, or the only file
    int rank = noRank;
    QString digest{}; ///< of the document; empty for a launch's folder that held none
    qint64 documentId = 0;

    bool hasSamePlace(const ArtifactPart& other) const { return launch == other.launch && rank == other.rank; }
};

/// Evidence that belongs to no nightly build.
struct Artifact {
    qint64 id = 0;
    QString name{}; ///< "A-3fa9c1e"; it never changes
    QString source{};
    Timestamp fileTime{};
    Timestamp time{}; ///< the user's, else the file's
    std::vector<ArtifactPart> parts{};
    ArtifactContent content{};

    const ParitySweep* sweep() const { return std::get_if<ParitySweep>(&content); }
    const KernelCheck* check() const { return std::get_if<KernelCheck>(&content); }
    /// Whether the runner can make another like it, and so whether one that fails is a finding.
    bool isRepeatable() const {
        return sweep() != nullptr || (check() != nullptr && kernelCheckNames().contains(check()->name));
    }
    const Provenance& provenance() const;
    QString kind() const;
    /// "parity sweep", "GEMM check", "tensor diff", or the kind.
    QString noun() const;
    /// The noun, to begin a line with.
    QString title() const;
    /// "NVIDIA B200 · 04db7269"
    QString label() const;
    /// The report's, else the first file's.
    qint64 mainDocumentId() const;
};

using ArtifactList = std::vector<const Artifact*>;

bool looksLikeArtifactName(const QString& text);

} // namespace nightjar

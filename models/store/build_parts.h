#pragma once

#include "models/core/build.h"

#include <deque>

// Several reports may have one lane and time: revisions of a night, its shards, or the files of one run.
namespace nightjar {

// Among the identifiers of a build that was read from result files.
inline const QString resultFormatKey = QStringLiteral("result_format");
inline const QString datedByKey = QStringLiteral("dated_by");
/// The format's name follows. Tools name one machine in different ways, so each is compared only with itself.
inline const QString machineKeyPrefix = QStringLiteral("machine_in_");

/// The longest pause between two files of one run.
inline constexpr std::chrono::hours longestPauseInRun(6);

/// What a build from result files says of its machine. Nothing for a nightly report.
Properties machineOf(const Build& build);
/// Those that name a machine.
Properties machineIn(Properties properties);
/// The property "machine" decides, else "gpu", else what the tools call it. What is unknown differs from nothing.
bool areOtherMachines(const Properties& first, const Properties& second);
/// "h100-80gb-hbm3"
QString machineName(const Properties& machine);

/// One stored report.
struct BuildPart {
    Build build;
    qint64 importId = 0;
    QString fileDigest{};
    const BuildPart* replacedBy = nullptr;
};

/// The reports of one lane and time. A report replaces an earlier one whose cells it gives again, and stands beside
/// any other. Only a result for the same cell takes a failure away.
class BuildParts {
public:
    BuildParts() = default;
    Q_DISABLE_COPY_MOVE(BuildParts)
    ~BuildParts() = default;

    struct Change {
        bool isRevision = false;
        QStringList failuresGone{}; ///< their cells
    };
    /// In the order in which they were stored.
    Change add(BuildPart part);

    const std::deque<BuildPart>& all() const { return m_parts; }
    /// The parts that stand, as one build with the id of the newest.
    Build joined() const;

private:
    std::deque<BuildPart> m_parts;
};

} // namespace nightjar

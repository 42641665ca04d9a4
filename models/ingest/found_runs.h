#pragma once

#include "models/core/build.h"
#include "models/store/build_parts.h"

#include <QByteArray>

#include <chrono>
#include <vector>

// The runs that result files hold, and which of them are one build.
namespace nightjar {

/// Where a run's time comes from, the surest first.
enum class Dating { Option, File, Name, Modification };

/// Tells whether two runs hold a result for the same thing, and so cannot be parts of one.
struct ResultKeys {
    std::vector<std::size_t> held;
    std::vector<std::size_t> excluded;
};
ResultKeys keysOf(const Build& build);

/// A run of a result file that is not stored yet. An import holds thousands, so it is kept small.
struct FoundRun {
    QString path;   ///< for messages
    QString source; ///< to keep with its report
    QString lane;   ///< without the project
    QString format;
    Timestamp time{};
    Dating dating = Dating::File;
    QString dateInName{};
    QString commit{};
    Properties machine{};
    bool isOfHistory = false; ///< its file holds other runs, and so says itself what belongs together
    bool mayRecur = false;    ///< it has only verdicts and counts, which another run may well repeat exactly
    ResultKeys keys{};
    QString digest{};    ///< of what the file and the options say
    QByteArray report{}; ///< compressed

    bool statesTime() const { return dating <= Dating::File; }
};

/// Unknown, equal, or one an abbreviation of the other.
bool mayBeSameCommit(const QString& first, const QString& second);

/// The files of one run.
struct RunGroup {
    std::vector<const FoundRun*> runs;
    const FoundRun* dated = nullptr; ///< the one whose time the build gets
    Timestamp last{};
    QString commit{};
    Properties machine{};

    explicit RunGroup(const FoundRun& run);
    Timestamp time() const { return dated->time; }
    bool mayShareRunWith(const QString& otherCommit, const Properties& otherMachine) const;
    void take(const RunGroup& other);
};

/// Files are one run unless they name other commits or machines, repeat each other's results, or lie hours apart.
/// Those that share a folder, or a number in their names, are tried together first. Oldest first.
std::vector<RunGroup> groupRuns(std::vector<FoundRun>& runs);

} // namespace nightjar

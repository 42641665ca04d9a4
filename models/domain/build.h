#pragma once

#include "models/domain/result.h"
#include "models/domain/timestamp.h"

namespace nightjar {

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

} // namespace nightjar

#pragma once

#include "models/core/annotations.h"
#include "models/core/artifact.h"
#include "models/core/build.h"
#include "models/core/timestamp.h"

#include <QStringList>

#include <memory>

namespace nightjar {

enum class Outcome { Reproduced, NotReproduced, Inconclusive };
template <>
struct EnumNames<Outcome> {
    static constexpr std::array names{"reproduced", "not_reproduced", "inconclusive"};
};

inline QString outcomeText(Outcome outcome) {
    return nameOf(outcome).replace('_', ' ');
}

/// A finished local run, and what it says about the nightly result or the artifact that it started from.
struct Reproduction {
    qint64 localBuildId = 0;
    qint64 localArtifactId = 0; ///< a run leaves a build or an artifact
    qint64 targetArtifactId = 0;
    QString cell; ///< or what else ran, such as "parity"
    QString targetLane;
    std::optional<Timestamp> targetTime; ///< none when no nightly result was named
    Outcome outcome = Outcome::Inconclusive;
    QString explanation;
    QStringList differences; ///< from the nightly's environment
    QString nextStep;
    QStringList command;
    QString log;
};

struct TraceCatalog;

/// The newest definition of each metric, by its name.
using MetricCatalog = QHash<QString, const Metric*>;

/// Works out what each build is among the others: see Build. They must be in time order.
MetricCatalog arrangeBuilds(QList<Build>& builds, Timestamp today);

/// Everything in a store at one moment. It is never changed once loaded, so threads may share it.
struct History {
    QList<Build> builds; ///< the newest revision of each, oldest first; shared with the next History if none changed
    std::vector<Artifact> artifacts;         ///< oldest first
    std::vector<Reproduction> reproductions; ///< oldest first
    Annotations annotations;
    MetricCatalog metrics;
    QMap<QString, Baselines> baselines;         ///< by project, the one imported last
    std::shared_ptr<const TraceCatalog> traces; ///< null if it was not loaded from a store
    qint64 generation = 0;                      ///< of the store when this was loaded

    QByteArray matrixDigest; ///< of the stored matrix files, from which rows take their samples
    bool isPartial = false;  ///< older nights are still to be read

    bool isEmpty() const { return builds.empty() && artifacts.empty(); }
    BuildList allBuilds() const;
    /// Of every set-up.
    BuildList inLane(const QString& name) const;
    BuildList inLane(const Lane& lane) const;
    /// With the user's direction. Where a row is at hand, its own definition is the more exact.
    const Metric& metric(const QString& name) const;
    /// The gate first, local runs last.
    std::vector<Lane> lanes() const;
    const Build* buildWithId(qint64 id) const;
    const Build* buildAt(const QString& lane, Timestamp time) const;
    ArtifactList allArtifacts() const;
    ArtifactList sweeps() const;
    const Artifact* artifactWithId(qint64 id) const;
    /// Throws InputError.
    const Artifact& requireArtifact(const QString& name) const;
    const Reproduction* latestReproduction(const Artifact& artifact) const;
    /// The newest reproduction that started from this cell of this build, or null.
    const Reproduction* latestReproduction(const Build& build, const QString& cell) const;
};

using HistoryPtr = std::shared_ptr<const History>;

} // namespace nightjar

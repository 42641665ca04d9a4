#pragma once

#include "models/core/artifact.h"
#include "models/core/build.h"
#include "models/core/history.h"

#include <QByteArrayView>
#include <QString>

namespace nightjar {

/// Where a run stands, as the runner's progress lines have told it so far.
struct RunProgress {
    QString device;
    QString stage;
    int done = 0;
    int total = 0; ///< 0 when unknown
};

/// Returns false, and changes nothing, for a line that is no progress line: libraries print to standard output too.
bool applyProgressLine(QByteArrayView line, RunProgress& progress);

/// A reproduction at any stage of its life.
struct RunRecord {
    enum class State { Queued, Running, Finished, Cancelled, Refused, CouldNotRun };

    State state = State::Queued;
    Timestamp time = now();
    RunProgress progress{};
    QString problem{};  ///< why it was refused or could not run
    Reproduction run{}; ///< the cell, target, command and log at once; the rest when finished
    std::optional<Build> localBuild{};
    std::optional<Artifact> localArtifact{};

    bool isActive() const { return state == State::Queued || state == State::Running; }
    /// The local run's own verdict, once there is one.
    std::optional<Verdict> verdict() const;
    /// "running", "not reproduced", "could not run"
    QString stateText() const;
};

} // namespace nightjar

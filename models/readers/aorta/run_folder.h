#pragma once

#include "models/core/build.h"

#include <QByteArrayList>

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

/// What one `aorta sweep run` of a one-cell recipe left behind, and how it was run.
struct SweepFiles {
    QString cell;
    QString recipe;
    QString targetName;
    QString headSha;
    int ranks = 1;
    QByteArray matrix{}; ///< empty if it ended without one, for the reason below
    QByteArray hostEnvironment{};
    QByteArrayList trials{};
    Fault faultWithoutMatrix = Fault::Unknown;
    QString reasonWithoutMatrix{};
};

/// The sweep as a nightly report in the lane `local`. Throws InputError for a damaged file, and EnvironmentError when
/// the workload never started, since that says nothing about the cell.
nlohmann::ordered_json reportOfSweep(const SweepFiles& files);

} // namespace nightjar

#pragma once

#include "models/experiments/bisection/project_command.h"
#include "models/experiments/bisection/search.h"
#include "models/store/experiment_store.h"

namespace nightjar {

template <>
struct EnumNames<search::Signal> {
    static constexpr std::array names{"noisy", "exact", "hash", "failure"};
};

/// What a bisection reads from each run.
struct Probe {
    search::Signal signal = search::Signal::Failure;
    QString cell = commandCell;
    QString metric{}; ///< for a failure, the one whose being invalid counts as failing
    QString unit{};
    int chosenAmong = 1; ///< metrics
    QString remark{};    ///< what else the first looks at the ends showed, in sentences

    static Probe of(const QString& cell, const Metric& metric);
    /// "gemm time", "the command"
    QString text() const;
    QString valueText(double value) const;
    /// With `hangsFail`, a run that reached its time limit has failed. Otherwise it says nothing.
    ExperimentStep read(const CommandRun& run, bool hangsFail) const;
};

/// The step that a run is whatever is looked for, if it is skipped or met with an accident.
std::optional<ExperimentStep> mishapOf(const CommandRun& run, bool hangsFail);

/// Of the problems of two failed runs: whether they have the same exit code or signal, and the same kind of error.
bool failAlike(const QString& first, const QString& second);
bool isHang(const ExperimentStep& step);
/// Whether a run gave no value because the command failed.
bool isLostToFailure(const ExperimentStep& step);

/// From some runs of both ends, within the cell and metric that the user named, if any: a failure that only the bad end
/// shows, else the metric that most clearly got worse, else one that differs, else the exit code. Throws InputError if
/// the names match nothing.
Probe chooseProbe(const std::vector<CommandRun>& good, const std::vector<CommandRun>& bad, const QString& cell,
                  const QString& metric);

} // namespace nightjar

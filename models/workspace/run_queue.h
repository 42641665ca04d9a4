#pragma once

#include "models/experiments/artifact_plan.h"
#include "models/experiments/run_record.h"
#include "models/workspace/item_models.h"
#include "models/workspace/workspace.h"

#include <QObject>

namespace nightjar {

class RunJob;
class Workspace;

/// The stored reproductions and this window's own, newest first. They run one at a time, so that they do not disturb
/// each other's timings.
class RunQueue : public QObject {
    Q_OBJECT

public:
    explicit RunQueue(Workspace& workspace, QObject* parent = nullptr);
    ~RunQueue() override;

    const RunnerProgram& runner() const { return m_runner; }
    /// Those of a one-click run.
    const RunnerOptions& options() const { return m_options; }
    void setOptions(const RunnerOptions& options) { m_options = options; }

    struct Prospect {
        bool possible = false;
        bool needsOriginal = false; ///< the runner lacks the cell, but AORTA itself can run it
        QString note;               ///< what a run can show, or why there can be none
    };
    /// A missing runner is no obstacle here: trying reports it.
    Prospect prospect(const Selection& selection) const;
    /// The new run becomes row 0, also when it cannot start.
    void reproduce(const Selection& selection, const RunnerOptions& options);
    void run(const ArtifactPlan& plan);
    /// Throws nightjar::Error.
    RunPlan plan(const Selection& selection, const RunnerOptions& options) const;
    void cancel(int row);

    int count() const { return static_cast<int>(m_entries.size()); }
    const RunRecord& record(int row) const;
    bool isBusy() const;
    TextTable table(const std::vector<int>& rows) const;

signals:
    void added();
    void changed();

private:
    struct Entry {
        RunRecord settled;
        std::unique_ptr<RunJob> job;
    };

    void enqueue(const QString& name, const std::function<std::unique_ptr<RunJob>()>& makeJob);
    void startNext();
    void addStoredRuns();

    Workspace& m_workspace;
    RunnerProgram m_runner;
    RunnerOptions m_options;
    QString m_databasePath;
    std::vector<Entry> m_entries;
};

} // namespace nightjar

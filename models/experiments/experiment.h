#pragma once

#include "models/core/history.h"
#include "models/experiments/child_process.h"
#include "models/experiments/environment.h"
#include "models/readers/progress_line.h"

#include <QFutureWatcher>
#include <QTemporaryDir>

#include <atomic>
#include <functional>
#include <variant>

// The one way to run something. A step is a Command in an Environment, and leaves a Run. An Experiment is some steps
// and a Strategy, which asks for more or concludes. A Job carries that out.
namespace nightjar {

class Shell;
class StoreWriter;

/// An experiment at any stage of its life.
struct RunRecord {
    enum class State { Queued, Running, Finished, Cancelled, Refused, CouldNotRun };

    State state = State::Queued;
    Timestamp time = now();
    RunProgress progress{};
    QString problem{};  ///< why it did not finish
    Reproduction run{}; ///< what it is about, its command and its log at once; the rest when finished
    std::optional<Build> localBuild{};
    std::optional<Artifact> localArtifact{};

    bool isActive() const { return state == State::Queued || state == State::Running; }
    /// The local run's own verdict, once there is one.
    std::optional<Verdict> verdict() const;
    /// "running", "not reproduced", "could not run"
    QString stateText() const;
};

struct Ending {
    RunRecord::State state = RunRecord::State::Finished; ///< if so, there is output to read
    QString problem{};
    bool isMachinesFault = false; ///< the same would befall any other code
};

/// A command under way in one environment. It may start several programs in turn.
class Execution : public QObject {
    Q_OBJECT

public:
    virtual void start() = 0;
    /// What runs or ran, with the program's full path and any secrets.
    virtual QStringList commandLine() const = 0;
    virtual void cancel();

signals:
    void progressed(const nightjar::RunProgress& progress);
    void logged(const QString& text);
    void ended(const nightjar::Ending& ending);

protected:
    /// Passes the program's standard error on. `onEnd` is not called after a cancel or a failure to start.
    ChildProcess& launch(const Launch& launch, std::function<void(const ChildExit&)> onEnd);
    /// Of the program launched last.
    QString lastLoggedLine() const;

private:
    ChildProcess* m_process = nullptr;
    QString m_lastLine;
};

/// What a step left, as it is stored.
using Run = std::variant<Build, Artifact>;

/// Stores the output that a step left in its folder. Throws nightjar::Error.
using Reader = std::function<Run(const QString& folder, const Environment&, StoreWriter&)>;

QString reportIn(const QString& folder);
/// For a report of one cell, in the nightly's format, at reportIn().
Reader cellReader(const QString& cell, const QString& source);
/// For a folder that holds one artifact.
Run readArtifactOfRun(const QString& folder, const Environment& environment, StoreWriter& writer);

struct Command {
    /// Starts nothing yet. `folder` is empty, and is for the output.
    std::function<std::unique_ptr<Execution>(const Environment&, const QString& folder)> prepare;
    Reader read;
};

struct Step {
    Command command;
    Environment environment{};
    QString label{}; ///< tells it from the other steps

    /// To be shown before the run, with secrets hidden.
    QStringList commandLine() const;
};

/// Given a run for each step so far, and the history from before the first, gives a further step or the conclusion.
/// That names the run which speaks for them all. It is called on a worker thread.
using Strategy = std::function<std::variant<Step, Reproduction>(const std::vector<Run>& runs, const History&)>;

struct Experiment {
    Reproduction about;      ///< what runs, and what it starts from
    std::vector<Step> steps; ///< those that are known at the start: at least one, unless there is a set-up
    Strategy next;           ///< asked whenever no step is left
    /// Builds what the steps need, on a worker thread, and gives the experiment to go on with. Throws nightjar::Error.
    std::function<Experiment(Shell&)> setUp{};
};

/// A, B, B, A, so that drift over time favours neither side.
inline bool isSecondSide(std::size_t step) {
    return step % 4 == 1 || step % 4 == 2;
}

/// Runs an experiment, and stores each step as it ends. The window and the command line both use it. Secrets reach the
/// programs that run, and nothing else: its record, its signals and the stored runs have them hidden.
class Job : public QObject {
    Q_OBJECT

public:
    Job(Experiment experiment, QString databasePath);
    ~Job() override;

    const RunRecord& record() const { return m_record; }
    void start(HistoryPtr history);
    void cancel();

signals:
    void changed();
    void logged(const QString& text);
    void finished();

private:
    struct StoredStep {
        std::vector<Run> runs;
        std::optional<std::variant<Step, Reproduction>> next{};
        QString problem{};
    };

    const Step& step() const { return m_experiment.steps.at(m_runs.size()); }
    QString stepFolder() const;
    void startSetUp();
    void startStep();
    void showProgress(RunProgress progress);
    void appendLog(const QString& text);
    void onStepEnded(const Ending& ending);
    /// Runs on a worker thread, because another process's import may hold the write lock. Until it returns, the job
    /// changes nothing that it reads.
    StoredStep storeStep() const;
    void onStepStored();
    void conclude(const Reproduction& conclusion);
    void finish(RunRecord::State state, const QString& problem = {});

    Experiment m_experiment;
    QString m_databasePath;
    HistoryPtr m_history;
    RunRecord m_record;
    Secrets m_secrets;
    QTemporaryDir m_folder;
    std::unique_ptr<Execution> m_execution;
    std::vector<Run> m_runs;
    std::atomic<bool> m_cancelled = false;
    QFutureWatcher<std::variant<Experiment, QString>> m_settingUp; ///< or why it failed
    QFutureWatcher<StoredStep> m_storing;
};

} // namespace nightjar

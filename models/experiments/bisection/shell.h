#pragma once

#include "models/core/secrets.h"
#include "models/experiments/child_process.h"

#include <atomic>
#include <functional>

class QEventLoop;

namespace nightjar {

/// Thrown once the user has asked to stop, and the program that ran has ended.
struct Stopped : std::exception {};

struct ProgramRun {
    ChildExit exit{};
    QByteArray printed{};
    QString logTail{}; ///< the end of its standard error, with secrets hidden
    double seconds = 0;

    bool succeeded() const { return exit.cause == ChildExit::Cause::Exited && exit.code == 0; }
    bool foundDiskFull() const;
    /// Why it says nothing about the code that it ran: it was killed, could not start or found the disk full. Empty
    /// if it ran to its own end, which a crash is.
    QString accident() const;
    /// "exit code 2: no such file"
    QString endText() const;
};

/// Runs programs one after the other, and waits for each. It blocks, so the window uses it on a worker thread.
class Shell {
public:
    enum class Echo { Nothing, Errors, Everything };

    /// `stop` may be set from any thread, or by a signal handler. `log` is called with secrets hidden.
    explicit Shell(const std::atomic<bool>* stop = nullptr, std::function<void(const QString&)> log = {});
    Shell(const Shell&) = default;
    Shell& operator=(const Shell&) = default;
    virtual ~Shell() = default;

    /// The program is looked for in the launch's own PATH and folder, and inherits no GIT_DIR or the like. Without
    /// `giveUpAfter` it may take any time. Nothing that it started outlives it. Throws Stopped.
    ProgramRun run(Launch launch, Echo echo = Echo::Errors);
    /// What it prints, trimmed; empty if it fails.
    QString answerOf(const Launch& launch);
    void log(const QString& line) const;
    bool mustStop() const { return m_stop != nullptr && *m_stop; }
    /// Those of the environment, and of every command so far.
    Secrets& secrets() { return m_secrets; }

protected:
    /// Handles events until that holds. It is asked often, and at once after wake().
    void waitUntil(const std::function<bool()>& isOver);
    void wake();
    void notePrinted(ProgramRun& run, const QByteArray& line, Echo echo) const;
    void noteLogged(ProgramRun& run, const QString& text, Echo echo) const;

private:
    virtual void execute(const Launch& launch, ProgramRun& run, Echo echo);

    QEventLoop* m_loop = nullptr;
    const std::atomic<bool>* m_stop;
    std::function<void(const QString&)> m_log;
    Secrets m_secrets;
};

} // namespace nightjar

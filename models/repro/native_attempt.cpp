#include "models/repro/native_attempt.h"

#include <QFile>

namespace nightjar {

NativeAttempt::NativeAttempt(const RunPlan& plan, const Environment& environment, QString reportPath)
    : m_plan(plan), m_environment(environment), m_reportPath(std::move(reportPath)) {}

QStringList NativeAttempt::command() const {
    const RunnerOptions& options = m_plan.options;
    QStringList words{m_plan.program, "run",        m_plan.cell, "--out",
                      m_reportPath,   "--progress", "--timeout", QString::number(m_plan.timeoutSeconds())};
    const auto addText = [&](const char* flag, const QString& value) {
        if (!value.isEmpty())
            words << flag << value;
    };
    const auto addNumber = [&](const char* flag, const auto& value) {
        addText(flag, value ? QString::number(*value) : QString());
    };
    addText("--backend", options.backend);
    addText("--scale", options.scale);
    addText("--inject", options.inject);
    addText("--launcher", options.launcher);
    addNumber("--ranks", options.ranks);
    addNumber("--trials", options.trials);
    addNumber("--seed", options.seed);
    if (options.untilFailure)
        words << "--until-failure";
    return words;
}

void NativeAttempt::start() {
    // An earlier attempt's report must not pass for this one's.
    QFile::remove(m_reportPath);
    // The runner needs a moment past its own timeout to stop its workers and write the report.
    const std::chrono::duration<double> patience(m_plan.timeoutSeconds() * 1.1 + 5);
    const Launch runner{command(), patience, m_environment.allVariables(qEnvironmentVariable("LD_LIBRARY_PATH"))};
    const ChildProcess& process = launch(runner, [this](const ChildExit& exit) { emit ended(endOf(exit)); });
    connect(&process, &ChildProcess::printed, this, [this](const QByteArray& line) {
        if (applyProgressLine(line, m_progress))
            emit progressed(m_progress);
        else
            emit logged(QString::fromUtf8(line));
    });
}

AttemptEnd NativeAttempt::endOf(const ChildExit& exit) const {
    using State = RunRecord::State;
    constexpr int cellFailed = 1;
    constexpr int badUsage = 2;
    if (exit.cause == ChildExit::Cause::Crashed)
        return {State::CouldNotRun, "The runner itself crashed or was killed, and left no result."};
    if (exit.cause == ChildExit::Cause::Hung)
        return {State::CouldNotRun, "The runner itself hung past its timeout, and was stopped."};
    if (exit.code > cellFailed)
        return {exit.code == badUsage ? State::Refused : State::CouldNotRun,
                "The runner could not run the cell: " + lastLoggedLine().remove("nightjar-runner: ")};
    QFile report(m_reportPath);
    if (!report.open(QIODevice::ReadOnly))
        return {State::CouldNotRun, "The runner ended without writing a report."};
    return {State::Finished, {}, report.readAll()};
}

} // namespace nightjar

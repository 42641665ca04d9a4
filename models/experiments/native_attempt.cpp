#include "models/experiments/native_attempt.h"

#include <QFile>

namespace nightjar {

QStringList commonRunnerFlags(const RunnerOptions& options) {
    QStringList words;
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
    addNumber("--seed", options.seed);
    return words;
}

RunnerCall callForCell(const RunPlan& plan, const Environment& environment, const QString& reportPath) {
    QStringList words{plan.program, "run",        plan.cell,   "--out",
                      reportPath,   "--progress", "--timeout", QString::number(plan.timeoutSeconds())};
    words << commonRunnerFlags(plan.options);
    if (plan.options.trials)
        words << "--trials" << QString::number(*plan.options.trials);
    if (plan.options.untilFailure)
        words << "--until-failure";
    return {words, reportPath, plan.timeoutSeconds(), environment};
}

void NativeAttempt::start() {
    // An earlier attempt's report must not pass for this one's.
    QFile::remove(m_call.reportPath);
    // The runner needs a moment past its own timeout to stop its workers and write the report.
    const std::chrono::duration<double> patience(m_call.timeoutSeconds * 1.1 + 5);
    const Launch runner{command(), patience, m_call.environment.allVariables(qEnvironmentVariable("LD_LIBRARY_PATH"))};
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
    constexpr int foundFailure = 1;
    constexpr int badUsage = 2;
    if (exit.cause == ChildExit::Cause::Crashed)
        return {State::CouldNotRun, "The runner itself crashed or was killed, and left no result."};
    if (exit.cause == ChildExit::Cause::Hung)
        return {State::CouldNotRun, "The runner itself hung past its timeout, and was stopped."};
    if (exit.code > foundFailure)
        return {exit.code == badUsage ? State::Refused : State::CouldNotRun,
                "The runner could not run it: " + lastLoggedLine().remove("nightjar-runner: ")};
    QFile report(m_call.reportPath);
    if (!report.open(QIODevice::ReadOnly))
        return {State::CouldNotRun, "The runner ended without writing a report."};
    return {State::Finished, {}, report.readAll()};
}

} // namespace nightjar

#include "models/experiments/attempt.h"

#include "models/experiments/native_attempt.h"
#include "models/experiments/original_attempt.h"

namespace nightjar {

void Attempt::cancel() {
    if (m_process != nullptr)
        m_process->cancel();
}

ChildProcess& Attempt::launch(const Launch& launch, std::function<void(const ChildExit&)> onEnd) {
    m_process = new ChildProcess(this);
    m_logTail.clear();
    connect(m_process, &ChildProcess::logged, this, [this](const QString& text) {
        constexpr qsizetype keptCharacters = 2000;
        m_logTail = (m_logTail + text).right(keptCharacters);
        emit logged(text);
    });
    connect(m_process, &ChildProcess::ended, this,
            [this, program = launch.command.first(), onEnd = std::move(onEnd)](const ChildExit& exit) {
                if (exit.cause == ChildExit::Cause::Cancelled)
                    endEarly({RunRecord::State::Cancelled});
                else if (exit.cause == ChildExit::Cause::FailedToStart)
                    endEarly({RunRecord::State::CouldNotRun, program + " could not be started: " + exit.detail});
                else
                    onEnd(exit);
            });
    m_process->start(launch);
    return *m_process;
}

QString Attempt::lastLoggedLine() const {
    const QString line = m_logTail.trimmed().section('\n', -1);
    return line.isEmpty() ? "it gave no reason." : line;
}

std::unique_ptr<Attempt> makeAttempt(const RunPlan& plan, const Environment& environment, const QString& folder) {
    if (environment.target)
        return std::make_unique<OriginalAttempt>(plan, environment, *environment.target);
    return std::make_unique<NativeAttempt>(callForCell(plan, environment, folder + "/report.json"));
}

} // namespace nightjar

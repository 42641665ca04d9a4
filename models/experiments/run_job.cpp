#include "models/experiments/run_job.h"

#include <QDir>
#include <QtConcurrentRun>

namespace nightjar {

RunJob::RunJob(Reproduction about) : m_folder(QDir::tempPath() + "/nightjar-run-XXXXXX") {
    m_record.run = std::move(about);
    connect(&m_storing, &QFutureWatcherBase::finished, this, [this] {
        m_record = m_storing.result();
        m_folder.setAutoRemove(m_record.state == RunRecord::State::Finished);
        finish(m_record.state, m_record.problem);
    });
}

RunJob::~RunJob() {
    m_storing.waitForFinished();
}

void RunJob::addAttempt(std::unique_ptr<Attempt> attempt) {
    connect(attempt.get(), &Attempt::progressed, this, &RunJob::showProgress);
    connect(attempt.get(), &Attempt::logged, this, &RunJob::appendLog);
    connect(attempt.get(), &Attempt::ended, this, &RunJob::onAttemptEnded);
    m_attempts.push_back(std::move(attempt));
    m_record.run.command = m_attempts.front()->command();
}

void RunJob::start(HistoryPtr history) {
    if (!m_folder.isValid()) {
        finish(RunRecord::State::CouldNotRun, "Cannot make a folder for the report: " + m_folder.errorString());
        return;
    }
    m_history = std::move(history);
    m_record.state = RunRecord::State::Running;
    startAttempt();
}

void RunJob::startAttempt() {
    showProgress({m_record.progress.device, "starting"});
    m_attempts.at(m_reports.size())->start();
}

void RunJob::cancel() {
    m_cancelled = true;
    if (m_record.state == RunRecord::State::Queued)
        finish(RunRecord::State::Cancelled);
    else if (m_reports.size() < std::ssize(m_attempts))
        m_attempts.at(m_reports.size())->cancel();
}

void RunJob::showProgress(RunProgress progress) {
    describe(progress, static_cast<int>(m_reports.size()));
    m_record.progress = progress;
    emit changed();
}

void RunJob::appendLog(const QString& text) {
    constexpr qsizetype keptLogCharacters = 1 << 20;
    m_record.run.log += text;
    if (m_record.run.log.size() > 2 * keptLogCharacters)
        m_record.run.log = "[the start of the log was dropped]\n" + m_record.run.log.right(keptLogCharacters);
    emit logged(text);
}

void RunJob::onAttemptEnded(const AttemptEnd& end) {
    m_record.run.command = m_attempts.at(m_reports.size())->command();
    if (m_cancelled || end.state != RunRecord::State::Finished) {
        finish(m_cancelled ? RunRecord::State::Cancelled : end.state, m_cancelled ? QString() : end.problem);
        return;
    }
    m_reports << end.report;
    if (m_reports.size() < std::ssize(m_attempts))
        startAttempt();
    else
        m_storing.setFuture(QtConcurrent::run(storing(m_reports, m_history), m_record));
}

void RunJob::finish(RunRecord::State state, const QString& problem) {
    m_record.state = state;
    m_record.problem = problem;
    m_history.reset();
    emit changed();
    emit finished();
}

} // namespace nightjar

#include "models/repro/reproduction_job.h"

#include "models/domain/error.h"
#include "models/formats/json.h"
#include "models/formats/json_parser.h"
#include "models/formats/nightly_reader.h"
#include "models/repro/judge.h"
#include "models/store/store_writer.h"

#include <QDir>
#include <QFile>
#include <QtConcurrentRun>

namespace nightjar {
namespace {

/// Runs on a worker thread, because another process's import may hold the write lock.
RunRecord storeRun(RunRecord record, const RunPlan& plan, const HistoryPtr& history, const QString& reportPath,
                   const QString& databasePath) {
    try {
        QFile file(reportPath);
        if (!file.open(QIODevice::ReadOnly))
            throw EnvironmentError(file.errorString());
        JsonPiece piece{file.readAll().trimmed().toStdString(), {}};
        const Json document = parseJson(piece);
        Build local = readNightlyReport(document).build;
        if (local.lane != localLane || local.find(plan.cell) == nullptr)
            throw InputError("it is not a local run of " + plan.cell);

        Reproduction run = judgeRun(*history, plan, local);
        run.command = record.run.command;
        run.log = record.run.log;
        StoreWriter::transact(databasePath, [&](StoreWriter& writer) {
            local.id = writer.addBuild(local, {std::move(piece.text), contentDigest(document), "nightjar-runner"}).id;
            run.localBuildId = local.id;
            writer.addReproduction(run);
        });
        record.state = RunRecord::State::Finished;
        record.run = std::move(run);
        record.localBuild = std::move(local);
    } catch (const Error& error) {
        record.state = RunRecord::State::CouldNotRun;
        record.problem = "The runner's report could not be stored: " + error.message() + " It is kept at " + reportPath;
    }
    return record;
}

} // namespace

ReproductionJob::ReproductionJob(RunPlan plan, QString databasePath, QObject* parent)
    : QObject(parent),
      m_plan(std::move(plan)),
      m_databasePath(std::move(databasePath)),
      m_folder(QDir::tempPath() + "/nightjar-run-XXXXXX") {
    m_record.run.cell = m_plan.cell;
    m_record.run.command = m_plan.command(reportPath());
    if (m_plan.target) {
        m_record.run.targetLane = m_plan.target->lane;
        m_record.run.targetTime = m_plan.target->generatedAt;
    }
    connect(&m_process, &RunnerProcess::progressed, this, [this](const RunProgress& progress) {
        m_record.progress = progress;
        emit changed();
    });
    connect(&m_process, &RunnerProcess::logged, this, [this](const QString& text) {
        constexpr qsizetype keptLogCharacters = 1 << 20;
        m_record.run.log += text;
        if (m_record.run.log.size() > 2 * keptLogCharacters)
            m_record.run.log = "[the start of the log was dropped]\n" + m_record.run.log.right(keptLogCharacters);
        emit logged(text);
    });
    connect(&m_process, &RunnerProcess::ended, this, &ReproductionJob::onRunnerEnded);
    connect(&m_storing, &QFutureWatcherBase::finished, this, [this] {
        m_record = m_storing.result();
        m_folder.setAutoRemove(m_record.state == RunRecord::State::Finished);
        finish(m_record.state, m_record.problem);
    });
}

ReproductionJob::~ReproductionJob() {
    m_storing.waitForFinished();
}

void ReproductionJob::start(HistoryPtr history) {
    if (!m_folder.isValid()) {
        finish(RunRecord::State::CouldNotRun, "Cannot make a folder for the report: " + m_folder.errorString());
        return;
    }
    m_history = std::move(history);
    m_record.state = RunRecord::State::Running;
    m_record.progress.stage = "starting the runner";
    // The runner needs a moment past its own timeout to stop its workers and write the report.
    const std::chrono::duration<double> patience(m_plan.options.effectiveTimeoutSeconds() * 1.1 + 5);
    m_process.start(m_record.run.command, std::chrono::duration_cast<std::chrono::milliseconds>(patience));
    emit changed();
}

void ReproductionJob::cancel() {
    if (m_record.state == RunRecord::State::Queued)
        finish(RunRecord::State::Cancelled);
    else
        m_process.cancel();
}

void ReproductionJob::onRunnerEnded(const RunnerExit& exit) {
    using Cause = RunnerExit::Cause;
    using State = RunRecord::State;
    constexpr int cellFailed = 1;
    constexpr int badUsage = 2;
    if (exit.cause == Cause::Cancelled)
        finish(State::Cancelled);
    else if (exit.cause == Cause::FailedToStart)
        finish(State::CouldNotRun, "The runner at " + m_plan.program + " could not be started: " + exit.detail);
    else if (exit.cause == Cause::Crashed)
        finish(State::CouldNotRun, "The runner itself crashed or was killed, and left no result.");
    else if (exit.cause == Cause::Hung)
        finish(State::CouldNotRun, "The runner itself hung past its timeout, and was stopped.");
    else if (exit.code > cellFailed)
        finish(exit.code == badUsage ? State::Refused : State::CouldNotRun, runnersLastWords());
    else if (!QFile::exists(reportPath()))
        finish(State::CouldNotRun, "The runner ended without writing a report.");
    else
        m_storing.setFuture(QtConcurrent::run(storeRun, m_record, m_plan, m_history, reportPath(), m_databasePath));
}

void ReproductionJob::finish(RunRecord::State state, const QString& problem) {
    m_record.state = state;
    m_record.problem = problem;
    m_history.reset();
    emit changed();
    emit finished();
}

QString ReproductionJob::reportPath() const {
    return m_folder.filePath("report.json");
}

QString ReproductionJob::runnersLastWords() const {
    const QString lastLine = m_record.run.log.trimmed().section('\n', -1).remove("nightjar-runner: ");
    return "The runner could not run the cell: " + (lastLine.isEmpty() ? "it gave no reason." : lastLine);
}

} // namespace nightjar

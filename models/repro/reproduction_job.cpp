#include "models/repro/reproduction_job.h"

#include "models/domain/error.h"
#include "models/formats/json.h"
#include "models/formats/json_parser.h"
#include "models/formats/nightly_reader.h"
#include "models/repro/ab_judge.h"
#include "models/repro/judge.h"
#include "models/store/store_writer.h"

#include <QDir>
#include <QFile>
#include <QtConcurrentRun>

namespace nightjar {
namespace {

struct FinishedAttempts {
    RunPlan plan;
    QByteArrayList reports;
    HistoryPtr history;
    QString databasePath;
    QString rescuePath;
};

/// Runs on a worker thread, because another process's import may hold the write lock.
RunRecord storeRun(RunRecord record, const FinishedAttempts& attempts) {
    const RunPlan& plan = attempts.plan;
    try {
        std::vector<Build> builds;
        std::vector<SourceDocument> documents;
        for (const Environment* environment : plan.schedule()) {
            Json document = parseJson({attempts.reports.at(std::ssize(builds)).toStdString(), {}});
            if (!document.contains("local") || !document["local"].is_object())
                throw InputError("it is not a local run");
            // Only we know what it ran under, and it must not be compared with runs under anything else.
            document["local"]["environment"] = environment->description();
            builds.push_back(readNightlyReport(document).build);
            if (builds.back().lane != localLane || builds.back().find(plan.cell) == nullptr)
                throw InputError("it is not a local run of " + plan.cell);
            documents.push_back(
                {document.dump(), contentDigest(document), plan.isOriginal() ? "aorta" : "nightjar-runner"});
        }

        Reproduction run =
            plan.options.second ? judgeAbRun(plan, builds) : judgeRun(*attempts.history, plan, builds.front());
        run.command = record.run.command;
        run.log = record.run.log;
        // Of several runs, a failing one speaks for them all.
        const auto fails = [&](const Build& build) { return build.find(plan.cell)->verdict == Verdict::Fail; };
        Build& shown = *std::ranges::max_element(builds, {}, fails);
        StoreWriter::transact(attempts.databasePath, [&](StoreWriter& writer) {
            for (std::size_t i = 0; i < builds.size(); ++i)
                builds[i].id = writer.addBuild(builds[i], documents[i]).id;
            run.localBuildId = shown.id;
            writer.addReproduction(run);
        });
        record.state = RunRecord::State::Finished;
        record.run = std::move(run);
        record.localBuild = shown;
    } catch (const Error& error) {
        QFile rescue(attempts.rescuePath);
        const bool kept =
            rescue.open(QIODevice::WriteOnly) && rescue.write(attempts.reports.join('\n')) > 0 && rescue.flush();
        record.state = RunRecord::State::CouldNotRun;
        record.problem = "The run's report could not be stored: " + error.message() +
                         (kept ? " It is kept at " + attempts.rescuePath : QString());
    }
    return record;
}

} // namespace

ReproductionJob::ReproductionJob(RunPlan plan, QString databasePath, QObject* parent)
    : QObject(parent),
      m_plan(std::move(plan)),
      m_databasePath(std::move(databasePath)),
      m_folder(QDir::tempPath() + "/nightjar-run-XXXXXX") {
    for (const Environment* environment : m_plan.schedule()) {
        const Attempt* attempt = m_attempts.emplace_back(makeAttempt(m_plan, *environment, m_folder.path())).get();
        connect(attempt, &Attempt::progressed, this, &ReproductionJob::showProgress);
        connect(attempt, &Attempt::logged, this, &ReproductionJob::appendLog);
        connect(attempt, &Attempt::ended, this, &ReproductionJob::onAttemptEnded);
    }
    m_record.run = reproductionOf(m_plan);
    m_record.run.command = m_attempts.front()->command();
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
    startAttempt();
}

void ReproductionJob::startAttempt() {
    showProgress({m_record.progress.device, "starting"});
    m_attempts.at(m_reports.size())->start();
}

void ReproductionJob::cancel() {
    m_cancelled = true;
    if (m_record.state == RunRecord::State::Queued)
        finish(RunRecord::State::Cancelled);
    else if (m_reports.size() < std::ssize(m_attempts))
        m_attempts.at(m_reports.size())->cancel();
}

void ReproductionJob::showProgress(RunProgress progress) {
    if (m_plan.options.second) {
        const bool isA = m_plan.schedule().at(m_reports.size()) == &m_plan.options.environment;
        progress.done = static_cast<int>(m_reports.size());
        progress.total = static_cast<int>(m_attempts.size());
        progress.stage =
            QString("run %1 of %2 (%3), ").arg(progress.done + 1).arg(progress.total).arg(isA ? 'A' : 'B') +
            progress.stage;
    }
    m_record.progress = progress;
    emit changed();
}

void ReproductionJob::appendLog(const QString& text) {
    constexpr qsizetype keptLogCharacters = 1 << 20;
    m_record.run.log += text;
    if (m_record.run.log.size() > 2 * keptLogCharacters)
        m_record.run.log = "[the start of the log was dropped]\n" + m_record.run.log.right(keptLogCharacters);
    emit logged(text);
}

void ReproductionJob::onAttemptEnded(const AttemptEnd& end) {
    m_record.run.command = m_attempts.at(m_reports.size())->command();
    if (m_cancelled || end.state != RunRecord::State::Finished) {
        finish(m_cancelled ? RunRecord::State::Cancelled : end.state, m_cancelled ? QString() : end.problem);
        return;
    }
    m_reports << end.report;
    if (m_reports.size() < std::ssize(m_attempts))
        startAttempt();
    else
        m_storing.setFuture(QtConcurrent::run(
            storeRun, m_record,
            FinishedAttempts{m_plan, m_reports, m_history, m_databasePath, m_folder.filePath("unstored.json")}));
}

void ReproductionJob::finish(RunRecord::State state, const QString& problem) {
    m_record.state = state;
    m_record.problem = problem;
    m_history.reset();
    emit changed();
    emit finished();
}

} // namespace nightjar

#include "models/workspace/bisection_job.h"

#include "models/core/wording.h"
#include "models/report/bisection_report.h"

namespace nightjar {

BisectionJob::BisectionJob(QString databasePath) : m_databasePath(std::move(databasePath)) {
    m_throttle.setSingleShot(true);
    m_throttle.setInterval(std::chrono::milliseconds(300));
    connect(&m_throttle, &QTimer::timeout, this, &BisectionJob::changed);
}

BisectionJob::~BisectionJob() {
    m_stop = true;
    if (m_thread)
        m_thread->wait();
}

QString BisectionJob::stateText() const {
    if (m_record.state == RunRecord::State::Finished)
        return nightjar::stateText(*m_bisection);
    if (m_record.isActive() || !m_bisection)
        return m_record.stateText();
    return m_runsElsewhere ? "running elsewhere" : "interrupted";
}

bool BisectionJob::canResume() const {
    return m_bisection && !m_bisection->conclusion && !m_record.isActive() && !m_runsElsewhere;
}

void BisectionJob::adopt(Bisection bisection) {
    m_record.time = bisection.started;
    m_record.run.cell = bisection.probe.value_or(Probe()).cell;
    m_record.run.targetLane = bisection.request.lane;
    m_record.run.targetTime = bisection.request.firstSeen;
    m_bisection = std::make_shared<const Bisection>(std::move(bisection));
}

void BisectionJob::settle() {
    if (m_bisection && m_bisection->conclusion) {
        m_record.state = RunRecord::State::Finished;
        m_record.run.outcome = m_bisection->reproductionOutcome();
        m_record.problem.clear();
    } else {
        m_record.state = m_record.problem.isEmpty() ? RunRecord::State::Cancelled : RunRecord::State::CouldNotRun;
    }
}

void BisectionJob::follow(Bisection stored) {
    if (m_record.isActive() && m_plan)
        return;
    m_runsElsewhere = isUnderWay(stored);
    if (!m_bisection || m_bisection->steps.size() != stored.steps.size() ||
        documentOf(*m_bisection) != documentOf(stored))
        adopt(std::move(stored));
    settle();
}

void BisectionJob::queue(Plan plan, std::optional<double> budgetSeconds) {
    m_plan = std::move(plan);
    m_budgetSeconds = budgetSeconds;
    m_record.state = RunRecord::State::Queued;
    m_record.problem.clear();
}

void BisectionJob::queueRest() {
    queue([path = m_databasePath, id = m_bisection->id](Shell&) { return bisectionToResume(path, id); },
          m_budgetSeconds);
}

void BisectionJob::start() {
    if (m_thread)
        m_thread->wait();
    m_stop = false;
    m_record.state = RunRecord::State::Running;
    m_record.progress.stage = "listing the candidates";
    m_thread.reset(QThread::create([this] { work(); }));
    m_thread->start();
    emit changed();
}

void BisectionJob::cancel() {
    m_stop = true;
    m_record.progress.stage = "stopping";
    if (m_record.state == RunRecord::State::Queued)
        settle();
    emit changed();
}

void BisectionJob::post(std::function<void()> change) {
    QMetaObject::invokeMethod(this, [this, change = std::move(change)] {
        change();
        if (!m_throttle.isActive())
            m_throttle.start();
    });
}

void BisectionJob::work() {
    constexpr qsizetype longestLog = 200'000;
    Shell shell(&m_stop, [this](const QString& text) {
        post([this, text] {
            QString& log = m_record.run.log;
            if (log.append(text).size() > longestLog)
                log = log.right(longestLog / 2);
        });
    });
    const auto show = [this](const Bisection& bisection, const QString& activity) {
        post([this, bisection, activity] {
            adopt(bisection);
            m_record.progress.stage = activity;
        });
    };
    QString problem;
    Bisection bisection;
    try {
        bisection = m_plan(shell);
        show(bisection, "starting");
        carryOut(bisection, m_databasePath, shell, {m_budgetSeconds, show});
    } catch (const Stopped&) { // NOLINT(bugprone-empty-catch): the bisection says so itself
    } catch (const Error& error) {
        problem = capitalised(shell.secrets().hide(error.message())) + '.';
    }
    if (!bisection.stages.empty())
        show(bisection, {});
    post([this, problem] {
        m_record.problem = problem;
        settle();
        emit changed();
        emit finished();
    });
}

} // namespace nightjar

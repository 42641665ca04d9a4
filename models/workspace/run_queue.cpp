#include "models/workspace/run_queue.h"

#include "models/domain/error.h"
#include "models/repro/reproduction_job.h"
#include "models/workspace/workspace.h"

#include <QSet>

#include <algorithm>

namespace nightjar {
namespace {

Mark markOfRun(const RunRecord& record) {
    if (record.state == RunRecord::State::Refused || record.state == RunRecord::State::CouldNotRun)
        return Mark::Broken;
    if (record.state != RunRecord::State::Finished)
        return Mark::None;
    // "Not reproduced" gets no tick: a clean run here is not a fix.
    return record.run.outcome == Outcome::Reproduced ? Mark::Fail : Mark::Unclear;
}

} // namespace

RunQueue::RunQueue(Workspace& workspace, QObject* parent) : QObject(parent), m_workspace(workspace) {
    connect(&workspace, &Workspace::historyChanged, this, [this] {
        if (std::exchange(m_databasePath, m_workspace.databasePath()) != m_workspace.databasePath())
            m_entries.clear();
        addStoredRuns();
        emit changed();
        startNext();
    });
    connect(&workspace, &Workspace::loadFailed, this, &RunQueue::startNext);
}

RunQueue::~RunQueue() = default;

RunPlan RunQueue::plan(const Selection& selection, const RunnerOptions& options) const {
    if (const Finding* finding = m_workspace.analysis().findingWithId(selection.findingId))
        return planRun(m_runner, *finding, options);
    const Build* build = m_workspace.history().buildWithId(selection.buildId);
    if (build == nullptr)
        throw InputError(QString());
    if (build->status() == BuildStatus::Broken)
        throw InputError("Nothing ran, so there is nothing to reproduce.");
    if (selection.cell.isEmpty())
        throw InputError("Select one of its cells to reproduce it.");
    return planRun(m_runner, build, selection.cell, options);
}

RunQueue::Prospect RunQueue::prospect(const Selection& selection) const {
    try {
        const RunPlan planned = plan(selection, m_options);
        const QString which =
            selection.findingId.isEmpty() ? QString() : "Runs " + m_workspace.shortName(planned.cell) + ". ";
        return {true, false, which + whatARunCanShow(planned.symptom)};
    } catch (const NoNativeTwin& error) {
        return {true, true, error.message()};
    } catch (const InputError& error) {
        return {false, false, error.message()};
    } catch (const EnvironmentError&) {
        return {true, false, {}};
    }
}

void RunQueue::reproduce(const Selection& selection, const RunnerOptions& options) {
    Entry entry;
    try {
        entry.job = std::make_unique<ReproductionJob>(plan(selection, options), m_databasePath);
        const ReproductionJob* job = entry.job.get();
        connect(job, &ReproductionJob::changed, this, &RunQueue::changed);
        connect(job, &ReproductionJob::logged, this, &RunQueue::changed);
        // The next run starts once the history is loaded again, so that it can be compared with this one.
        connect(job, &ReproductionJob::finished, &m_workspace, &Workspace::reload);
    } catch (const Error& error) {
        entry.settled = {.state = RunRecord::State::CouldNotRun, .problem = error.message()};
        entry.settled.run.cell = selection.cell;
    }
    m_entries.insert(m_entries.begin(), std::move(entry));
    emit changed();
    emit added();
    startNext();
}

void RunQueue::cancel(int row) {
    if (record(row).isActive())
        m_entries.at(row).job->cancel();
}

const RunRecord& RunQueue::record(int row) const {
    const Entry& entry = m_entries.at(row);
    return entry.job ? entry.job->record() : entry.settled;
}

bool RunQueue::isBusy() const {
    return std::ranges::any_of(m_entries,
                               [](const Entry& entry) { return entry.job && entry.job->record().isActive(); });
}

void RunQueue::startNext() {
    for (int row = count() - 1; row >= 0; --row) {
        if (record(row).state == RunRecord::State::Queued)
            m_entries[row].job->start(m_workspace.snapshot()->history);
        if (record(row).isActive())
            return;
    }
}

void RunQueue::addStoredRuns() {
    // A running job may have stored its result without knowing its id yet, and would be listed twice.
    if (isBusy())
        return;
    QSet<qint64> listed;
    for (int row = 0; row < count(); ++row)
        listed.insert(record(row).run.localBuildId);
    const History& history = m_workspace.history();
    for (const Reproduction& run : history.reproductions) {
        const Build* local = history.buildWithId(run.localBuildId);
        if (local != nullptr && !listed.contains(run.localBuildId)) {
            const RunRecord stored{RunRecord::State::Finished, local->generatedAt, {}, {}, run, *local};
            m_entries.insert(m_entries.begin(), {stored, nullptr});
        }
    }
}

TextTable RunQueue::table(const std::vector<int>& rows) const {
    TextTable table{{{"Time"}, {"Cell"}, {"Reproducing"}, {"Outcome"}, {"Local verdict"}, {"Device"}}};
    for (const int row : rows) {
        const RunRecord& entry = record(row);
        const Reproduction& run = entry.run;
        const auto verdict = entry.verdict();
        const QString device = entry.localBuild ? entry.localBuild->track().setup : entry.progress.device;
        table.rows.push_back({{minuteText(entry.time)},
                              {m_workspace.shortName(run.cell), Mark::None, run.cell},
                              {run.targetTime ? run.targetLane + ' ' + dateText(*run.targetTime) : QString()},
                              {entry.stateText(), markOfRun(entry)},
                              verdict ? TableCell{nameOf(*verdict), markOf(*verdict)} : TableCell{},
                              {device, Mark::None, device}});
    }
    return table;
}

} // namespace nightjar

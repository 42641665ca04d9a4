#include "models/workspace/run_queue.h"

#include "models/core/error.h"
#include "models/experiments/artifact_job.h"
#include "models/experiments/reproduction_job.h"
#include "models/workspace/workspace.h"

#include <algorithm>
#include <set>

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

std::optional<RunRecord> storedRecord(const History& history, const Reproduction& run) {
    if (const Build* build = history.buildWithId(run.localBuildId))
        return RunRecord{RunRecord::State::Finished, build->generatedAt, {}, {}, run, *build};
    if (const Artifact* artifact = history.artifactWithId(run.localArtifactId))
        return RunRecord{RunRecord::State::Finished, artifact->fileTime, {}, {}, run, {}, *artifact};
    return std::nullopt;
}

TableCell localVerdictCell(const RunRecord& record) {
    if (record.localArtifact) {
        const Assessment assessment = assess(*record.localArtifact);
        return {assessment.word(), markOf(assessment)};
    }
    const auto verdict = record.verdict();
    return verdict ? TableCell{nameOf(*verdict), markOf(*verdict)} : TableCell{};
}

QString runTargetText(const History& history, const Reproduction& run) {
    if (const Artifact* artifact = history.artifactWithId(run.targetArtifactId))
        return artifact->name;
    return run.targetTime ? run.targetLane + ' ' + dateText(*run.targetTime) : QString();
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
        if (const Artifact* artifact = m_workspace.history().artifactWithId(selection.artifactId))
            return {true, false, whatARerunCanShow(*artifact)};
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
    enqueue(selection.cell, [&]() -> std::unique_ptr<RunJob> {
        if (const Artifact* artifact = m_workspace.history().artifactWithId(selection.artifactId))
            return std::make_unique<ArtifactJob>(planRerun(m_runner, *artifact, options), m_databasePath);
        return std::make_unique<ReproductionJob>(plan(selection, options), m_databasePath);
    });
}

void RunQueue::run(const ArtifactPlan& plan) {
    enqueue(plan.name, [&] { return std::make_unique<ArtifactJob>(plan, m_databasePath); });
}

void RunQueue::enqueue(const QString& name, const std::function<std::unique_ptr<RunJob>()>& makeJob) {
    Entry entry;
    try {
        entry.job = makeJob();
        const RunJob* job = entry.job.get();
        connect(job, &RunJob::changed, this, &RunQueue::changed);
        connect(job, &RunJob::logged, this, &RunQueue::changed);
        // The next run starts once the history is loaded again, so that it can be compared with this one.
        connect(job, &RunJob::finished, &m_workspace, &Workspace::reload);
    } catch (const Error& error) {
        entry.settled = {.state = RunRecord::State::CouldNotRun, .problem = error.message()};
        entry.settled.run.cell = name;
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
    std::set<std::pair<qint64, qint64>> listed;
    for (int row = 0; row < count(); ++row)
        listed.emplace(record(row).run.localBuildId, record(row).run.localArtifactId);
    for (const Reproduction& run : m_workspace.history().reproductions) {
        if (listed.contains({run.localBuildId, run.localArtifactId}))
            continue;
        if (auto stored = storedRecord(m_workspace.history(), run))
            m_entries.insert(m_entries.begin(), {std::move(*stored), nullptr});
    }
}

TextTable RunQueue::table(const std::vector<int>& rows) const {
    TextTable table{{{"Time"}, {"Cell"}, {"Reproducing"}, {"Outcome"}, {"Local verdict"}, {"Device"}}};
    for (const int row : rows) {
        const RunRecord& entry = record(row);
        const Reproduction& run = entry.run;
        const QString device = entry.localBuild      ? entry.localBuild->track().setup
                               : entry.localArtifact ? entry.localArtifact->provenance().gpu()
                                                     : entry.progress.device;
        table.rows.push_back({{minuteText(entry.time)},
                              {m_workspace.shortName(run.cell), Mark::None, run.cell},
                              {runTargetText(m_workspace.history(), run)},
                              {entry.stateText(), markOfRun(entry)},
                              localVerdictCell(entry),
                              {device, Mark::None, device}});
    }
    return table;
}

} // namespace nightjar

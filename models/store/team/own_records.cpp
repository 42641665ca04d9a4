#include "models/store/team/own_records.h"

#include "models/readers/json/json.h"
#include "models/store/annotation_store.h"
#include "models/store/history_loader.h"
#include "models/store/sql_values.h"
#include "models/store/team/content_marks.h"
#include "models/store/team/edit_log.h"

#include <QCryptographicHash>
#include <QDir>

#include <algorithm>

namespace nightjar {
namespace {

class RecordWriter {
public:
    explicit RecordWriter(SQLite::Database& database)
        : m_database(database), m_annotations(loadAnnotations(database)), m_marks(database) {}

    /// `thread` is what was there before about the same subject.
    void addEdit(LoggedEdit& edit, const EditThread& thread) {
        TeamRecord& record = edit.record;
        for (const TeamRecord* head : headsOf(thread))
            record.follows << head->id;
        if (record.row.isOfFinding())
            record.changed = changedFields(record.row.triage(), thread);
        TeamRecord shared = record;
        EditRow& row = shared.row;
        if (row.isOfFinding() && !anchorAtBuilds(shared))
            anchorAtArtifacts(shared);
        else if (row.isExclusion())
            m_marks.addTo(shared.builds, row.lane, row.buildTime.value_or(Timestamp()));
        else if (row.action == "join")
            shared.builds = m_marks.newestOf(row.lane);
        else if (row.action == "date")
            markArtifacts(shared, [&](const Artifact& artifact) { return artifact.name == row.findingId; });
        record.id = insert(shared, edit.step, edit.editId, {});
    }

    void addOutcome(qint64 id, const Reproduction& run) {
        TeamRecord record{.row = {.action = "reproduction",
                                  .state = nameOf(run.outcome),
                                  .lane = run.targetLane,
                                  .buildTime = run.targetTime,
                                  .cell = run.cell}};
        Timestamp made = now();
        if (run.localBuildId == 0 && run.localArtifactId == 0) {
            const Json document = Json::parse(run.log.toStdString(), nullptr, false);
            if (!document.contains("conclusion"))
                return;
            record.row.action = "bisection";
            record.row.findingId = document.value("finding", QString());
            record.bisection = sharedBisection(run.log.toStdString());
            if (!anchorAtBuilds(record))
                return;
        } else if (const auto local = localRunOf(run)) {
            made = local->time;
            QStringList sentences{local->device.isEmpty() ? QString() : "It ran on " + local->device + '.',
                                  run.explanation};
            if (!run.differences.isEmpty())
                sentences << "Details: " + run.differences.join("; ");
            record.row.note = sentences.join(' ').trimmed();
            if (run.targetTime)
                m_marks.addTo(record.builds, run.targetLane, *run.targetTime);
            else
                markArtifacts(record, [&](const Artifact& artifact) { return artifact.id == run.targetArtifactId; });
        } else {
            return;
        }
        insert(record, made, {}, id);
    }

private:
    /// An edit that changes nothing gives the state again, for a finding that has grown since.
    static QStringList changedFields(const Triage& triage, const EditThread& thread) {
        const Triage before = mergedTriage(thread).value_or(TriageEdit()).triage;
        QStringList changed;
        for (const char* field : triageFields) {
            if (fieldOf(triage, field) != fieldOf(before, field))
                changed << field;
        }
        return changed.isEmpty() ? QStringList("state") : changed;
    }

    bool anchorAtBuilds(TeamRecord& record) {
        EditRow& row = record.row;
        const auto anchor = std::ranges::find(m_annotations.anchors, row.findingId, &FindingAnchor::id);
        if (anchor == m_annotations.anchors.end())
            return false;
        record.anchor = *anchor;
        // The set-up of a local lane may name variables and folders.
        row.lane = anchor->lane.section(": ", 0, 0);
        if (row.isOfFinding() && row.cells.isEmpty())
            row.cells = anchor->cells;
        m_marks.addTo(record.builds, anchor->lane, anchor->firstSeen);
        m_marks.addTo(record.builds, anchor->lane, row.buildTime.value_or(anchor->firstSeen));
        return true;
    }

    /// The newest of its sort that the user saw, and then the one after which the finding is named.
    void anchorAtArtifacts(TeamRecord& record) {
        const auto named = std::ranges::find(artifacts(), 'A' + record.row.findingId.mid(1), &Artifact::name);
        if (named == artifacts().end())
            return;
        markArtifacts(record, [&](const Artifact& artifact) {
            return artifact.time == record.row.buildTime && artifact.time != named->time &&
                   artifact.noun() == named->noun() && artifact.provenance().setup() == named->provenance().setup();
        });
        record.artifacts << digestsOf(*named);
    }

    void markArtifacts(TeamRecord& record, const std::function<bool(const Artifact&)>& isMeant) {
        for (const Artifact& artifact : artifacts()) {
            if (isMeant(artifact))
                record.artifacts << digestsOf(artifact);
        }
    }

    const std::vector<Artifact>& artifacts() {
        if (!m_artifacts) {
            m_artifacts = loadArtifacts(m_database);
            for (Artifact& artifact : *m_artifacts)
                artifact.time = m_annotations.artifactTimes.value(artifact.name, artifact.fileTime);
        }
        return *m_artifacts;
    }

    struct LocalRun {
        QString device;
        Timestamp time;
    };

    /// Nothing if a fault was injected, since such a run says nothing about the nightly.
    std::optional<LocalRun> localRunOf(const Reproduction& run) {
        if (const auto local = loadArtifacts(m_database, run.localArtifactId); !local.empty()) {
            const Provenance& provenance = local.front().provenance();
            if (provenance.hasDeliberateFault())
                return std::nullopt;
            return LocalRun{provenance.gpu(), local.front().fileTime};
        }
        SQLite::Statement query(m_database, "SELECT lane, generated_at FROM builds WHERE id = ?");
        if (!sql::bound(query, run.localBuildId).executeStep())
            return std::nullopt;
        BuildParts parts;
        loadParts(m_database, listReports(m_database, sql::text(query.getColumn(0)), sql::time(query.getColumn(1))),
                  parts);
        const Build build = parts.joined();
        if (build.hasInjectedFault())
            return std::nullopt;
        return LocalRun{build.local ? build.local->device : QString(), build.generatedAt};
    }

    /// Gives its id.
    QString insert(TeamRecord record, Timestamp made, std::optional<qint64> editId, std::optional<qint64> runId) {
        // Without the author and its place in the order, so that two copies of a database give an old edit one id.
        const QByteArray content = QByteArray::fromStdString(textOfRecord({.made = made, .row = record.row})) +
                                   QByteArray::number(editId.value_or(0)) + ' ' + QByteArray::number(runId.value_or(0));
        record.id = QCryptographicHash::hash(content, QCryptographicHash::Sha256).toHex().left(20);
        const auto newest = sql::optionalTime(m_database.execAndGet("SELECT max(made_at) FROM team_records"));
        record.made = newest ? std::max(made, *newest + std::chrono::microseconds(1)) : made;
        record.author = ownName();
        SQLite::Statement statement(m_database, "INSERT INTO team_records (id, made_at, undone, document, edit_id, "
                                                "reproduction_id) VALUES (?, ?, 0, ?, ?, ?)");
        sql::bound(statement, record.id, record.made, textOfRecord(fitToShare(record)), editId, runId).exec();
        return record.id;
    }

    SQLite::Database& m_database;
    Annotations m_annotations;
    BuildMarks m_marks;
    std::optional<std::vector<Artifact>> m_artifacts;
};

} // namespace

QString ownName() {
    // Cron and containers often set no USER.
    return qEnvironmentVariable("NIGHTJAR_USER", qEnvironmentVariable("USER", QFileInfo(QDir::homePath()).owner()))
        .simplified();
}

void recordNewEdits(SQLite::Database& database) {
    CurrentLanes lanes(database);
    std::vector<LoggedEdit> log = loadEditLog(database, lanes);
    // The new ones come after all that is recorded.
    std::ranges::stable_partition(log, [](const LoggedEdit& edit) { return !edit.record.id.isEmpty(); });
    RecordWriter writer(database);
    QHash<QString, EditThread> threads;
    for (LoggedEdit& edit : log) {
        const TeamRecord& record = edit.record;
        const QString subject = subjectOf(record.row);
        if (record.id.isEmpty() && !record.isUndone && record.row.action != "baseline")
            writer.addEdit(edit, threads.value(subject));
        if (!record.id.isEmpty() && !subject.isEmpty())
            threads[subject].push_back(&record);
    }
}

void recordNewOutcomes(SQLite::Database& database) {
    SQLite::Statement query(
        database,
        "SELECT id, local_build_id, local_artifact_id, target_artifact_id, cell, target_lane, target_time, outcome, "
        "explanation, differences, log FROM reproductions WHERE (target_time IS NOT NULL OR target_artifact_id IS NOT "
        "NULL) AND NOT EXISTS (SELECT 1 FROM team_records WHERE reproduction_id = reproductions.id) ORDER BY id");
    const auto column = [&](int index) { return query.getColumn(index); };
    RecordWriter writer(database);
    while (query.executeStep()) {
        Reproduction run;
        run.localBuildId = column(1).getInt64();
        run.localArtifactId = column(2).getInt64();
        run.targetArtifactId = column(3).getInt64();
        run.cell = sql::text(column(4));
        run.targetLane = sql::text(column(5));
        run.targetTime = sql::optionalTime(column(6));
        run.outcome = fromName<Outcome>(sql::text(column(7))).value_or(Outcome::Inconclusive);
        run.explanation = sql::text(column(8));
        run.differences = sql::list(column(9));
        run.log = sql::text(column(10));
        writer.addOutcome(column(0).getInt64(), run);
    }
}

} // namespace nightjar

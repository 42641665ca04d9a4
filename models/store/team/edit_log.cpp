#include "models/store/team/edit_log.h"

#include "models/store/sql_values.h"
#include "models/store/team/record_store.h"

#include <algorithm>
#include <ranges>

namespace nightjar {
namespace {

void addOwnEdits(SQLite::Database& database, CurrentLanes& lanes, std::vector<LoggedEdit>& log) {
    SQLite::Statement edits(
        database, "SELECT action, e.finding_id, state, note, issue_url, lane, build_time, cell, metric, "
                  "cells, owner, e.made_at, e.id, e.undone, r.id, r.made_at, json_extract(document, '$.author'), "
                  "json_extract(document, '$.changed'), json_extract(document, '$.follows') "
                  "FROM edits AS e LEFT JOIN team_records AS r ON edit_id = e.id ORDER BY e.id");
    const auto column = [&](int index) { return edits.getColumn(index); };
    const auto text = [&](int index) { return sql::text(column(index)); };
    Timestamp made = Timestamp::min();
    while (edits.executeStep()) {
        EditRow row{text(0),
                    text(1),
                    text(2),
                    text(3),
                    text(4),
                    text(5),
                    sql::optionalTime(column(6)),
                    text(7),
                    text(8),
                    sql::list(column(9)),
                    text(10)};
        if (row.isExclusion())
            row.lane = lanes.of(row.lane, row.buildTime.value_or(Timestamp()));
        // One without a record stays behind the edit that it followed.
        made = sql::optionalTime(column(15)).value_or(made);
        log.push_back({{.id = text(14),
                        .made = made,
                        .author = text(16),
                        .isUndone = column(13).getInt() != 0,
                        .row = std::move(row),
                        .changed = sql::list(column(17)),
                        .follows = sql::list(column(18))},
                       column(12).getInt64(),
                       sql::time(column(11))});
    }
}

/// Those that stand, and that no later one that sets the field follows, directly or through others.
EditThread unreplaced(const EditThread& thread, const QString& field) {
    QSet<QString> replaced;
    EditThread left;
    for (const TeamRecord* record : thread | std::views::reverse) {
        const bool isReplaced = replaced.contains(record->id);
        if (isReplaced || (!record->isUndone && (field.isEmpty() || record->changed.contains(field))))
            replaced.unite({record->follows.begin(), record->follows.end()});
        if (!isReplaced && !record->isUndone)
            left.push_back(record);
    }
    std::ranges::reverse(left);
    return left;
}

/// Each distinct note once and, if there are several, with its author.
QString mergedNotes(const EditThread& heads) {
    QStringList notes;
    QStringList withAuthors;
    for (const TeamRecord* head : heads) {
        if (const QString& note = head->row.note; !note.isEmpty() && !notes.contains(note)) {
            notes << note;
            withAuthors << (head->author.isEmpty() ? note : head->author + ": " + note);
        }
    }
    return notes.size() == 1 ? notes.front() : withAuthors.join(" | ");
}

QStringList valuesOfField(const EditThread& thread, const QString& field) {
    QStringList values;
    for (const TeamRecord* head : headsOf(thread, field))
        values << fieldOf(head->row.triage(), field);
    values.removeAll(QString());
    values.removeDuplicates();
    return values;
}

/// The newest edit that agrees with a state that stands: only what its author saw is covered by that state.
const TeamRecord* decidingEdit(const EditThread& thread) {
    QStringList states = valuesOfField(thread, "state");
    if (states.isEmpty())
        states << nameOf(TriageState::Open);
    const TeamRecord* deciding = nullptr;
    for (const TeamRecord* record : unreplaced(thread, "state")) {
        if (states.contains(record->row.state) &&
            (deciding == nullptr || record->row.buildTime >= deciding->row.buildTime))
            deciding = record;
    }
    return deciding;
}

/// An exclusion keeps the reasons of all who excluded it without knowing of each other.
Edit withAllReasons(const TeamRecord& record, const EditThread& thread) {
    EditThread heads = headsOf(thread);
    std::erase_if(heads, [](const TeamRecord* head) { return head->row.action != "exclude"; });
    EditRow row = record.row;
    row.note = mergedNotes(heads);
    return editOfRow(row);
}

void findLastStep(const std::vector<LoggedEdit>& log, Annotations& annotations) {
    annotations.lastEdit.reset();
    std::optional<Timestamp> step;
    for (const LoggedEdit& edit : log | std::views::reverse) {
        if (edit.editId == 0 || edit.record.isUndone)
            continue;
        if (step && step != edit.step)
            return;
        if (!std::exchange(step, edit.step))
            annotations.lastEdit = editOfRow(edit.record.row);
        ++annotations.editsInLastStep;
    }
}

} // namespace

std::vector<LoggedEdit> loadEditLog(SQLite::Database& database, CurrentLanes& lanes) {
    std::vector<LoggedEdit> log;
    addOwnEdits(database, lanes, log);
    for (auto& [record, attachment] : loadPlacedRecords(database)) {
        EditRow& row = record.row;
        if (record.isOutcome() || (row.isOfFinding() && attachment.findingId.isEmpty()))
            continue;
        if (row.isOfFinding()) {
            row.findingId = attachment.findingId;
            // Artifacts may be dated by their files, and so differently for each person.
            row.buildTime = record.artifacts.isEmpty() ? row.buildTime : attachment.time;
        }
        log.push_back({std::move(record)});
    }
    std::ranges::stable_sort(log, {}, [](const LoggedEdit& edit) {
        return std::tuple(edit.record.made, edit.record.id.isEmpty(), edit.record.id);
    });
    return log;
}

QString subjectOf(const EditRow& row) {
    if (row.isExclusion())
        return QStringList{row.lane, isoText(row.buildTime.value_or(Timestamp())), row.cell, row.metric}.join('\n');
    return row.isOfFinding() ? row.findingId : QString();
}

EditThread headsOf(const EditThread& thread, const QString& field) {
    EditThread heads = unreplaced(thread, field);
    std::erase_if(heads, [&](const TeamRecord* head) { return !field.isEmpty() && !head->changed.contains(field); });
    return heads;
}

std::optional<TriageEdit> mergedTriage(const EditThread& thread) {
    const EditThread heads = headsOf(thread);
    if (heads.empty())
        return std::nullopt;
    TriageEdit merged{heads.back()->row.findingId, {}};
    if (const TeamRecord* deciding = decidingEdit(thread)) {
        merged.triage.state = deciding->row.triage().state;
        merged.scope = deciding->row.scope();
    }
    merged.triage.owner = valuesOfField(thread, "owner").join(", ");
    QStringList links = valuesOfField(thread, "issue");
    merged.triage.issueUrl = links.isEmpty() ? QString() : links.takeLast();
    QStringList notes{mergedNotes(headsOf(thread, "note"))};
    // A finding has one link, so the others stay in the note until someone rewrites that.
    for (const TeamRecord* record : unreplaced(thread, "note")) {
        if (links.removeOne(record->row.issueUrl) && !notes.front().contains(record->row.issueUrl))
            notes << "See also " + record->row.issueUrl;
    }
    notes.removeAll(QString());
    merged.triage.note = notes.join(" | ");
    return merged;
}

Annotations sumOfEdits(const std::vector<LoggedEdit>& log) {
    QHash<QString, EditThread> threads;
    QSet<QString> ofColleagues;
    for (const LoggedEdit& edit : log) {
        const QString subject = subjectOf(edit.record.row);
        threads[subject].push_back(&edit.record);
        if (edit.editId == 0)
            ofColleagues << subject;
    }
    Annotations annotations;
    QSet<QString> findings;
    for (const LoggedEdit& edit : log) {
        const EditRow& row = edit.record.row;
        if (edit.record.isUndone)
            continue;
        const QString subject = subjectOf(row);
        const bool isMerged = ofColleagues.contains(subject);
        annotations.apply(isMerged && row.isExclusion() ? withAllReasons(edit.record, threads[subject])
                                                        : editOfRow(row));
        if (isMerged && row.isOfFinding())
            findings << subject;
    }
    for (const QString& id : findings) {
        if (auto merged = mergedTriage(threads[id])) {
            merged->scope.cells = annotations.withJoinedNames(merged->scope.cells);
            annotations.apply(*merged);
        }
    }
    findLastStep(log, annotations);
    return annotations;
}

} // namespace nightjar

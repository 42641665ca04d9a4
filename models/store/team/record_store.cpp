#include "models/store/team/record_store.h"

#include "models/store/annotation_store.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"
#include "models/store/team/placement.h"

#include <algorithm>

namespace nightjar {
namespace {

/// `condition` is SQL.
std::vector<PlacedRecord> placedRecordsWhere(SQLite::Database& database, const std::string& condition) {
    SQLite::Statement query(database, "SELECT placed, undone, finding_id, finding_time FROM team_records "
                                      "WHERE placed IS NOT NULL AND " +
                                          condition + " ORDER BY made_at, id");
    std::vector<PlacedRecord> records;
    while (query.executeStep()) {
        records.push_back({recordOfText(query.getColumn(0).getString()),
                           {sql::text(query.getColumn(2)), sql::optionalTime(query.getColumn(3))}});
        records.back().record.isUndone = query.getColumn(1).getInt() != 0;
    }
    return records;
}

} // namespace

std::vector<TeamRecord> loadTeamRecords(const QString& databasePath) {
    std::vector<TeamRecord> records;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        SQLite::Statement query(database, "SELECT document, undone FROM team_records ORDER BY made_at, id");
        while (query.executeStep()) {
            records.push_back(recordOfText(query.getColumn(0).getString()));
            records.back().isUndone = query.getColumn(1).getInt() != 0;
        }
    });
    return records;
}

MergedRecords mergeRecords(SQLite::Database& database, const std::vector<TeamRecord>& records) {
    SQLite::Statement insert(database, "INSERT INTO team_records (id, made_at, undone, document) VALUES (?, ?, ?, ?) "
                                       "ON CONFLICT (id) DO NOTHING");
    SQLite::Statement undo(database, "UPDATE team_records SET undone = 1 WHERE id = ? AND NOT undone");
    MergedRecords merged;
    for (const TeamRecord& record : records) {
        merged.added += sql::bound(insert, record.id, record.made, record.isUndone, textOfRecord(record)).exec();
        merged.undone += record.isUndone ? sql::bound(undo, record.id).exec() : 0;
    }
    // One of ours may have been undone in a copy of this database.
    database.exec(
        "UPDATE edits SET undone = 1 WHERE NOT undone AND id IN (SELECT edit_id FROM team_records WHERE undone)");
    return merged;
}

MergedRecords mergeAndPlaceRecords(const QString& databasePath, const std::vector<TeamRecord>& records) {
    MergedRecords merged;
    withDatabase(databasePath, Access::Write, [&](SQLite::Database& database) {
        merged = mergeRecords(database, records);
        if (merged.added > 0)
            placeRecords(database);
    });
    return merged;
}

std::vector<PlacedRecord> loadPlacedRecords(SQLite::Database& database) {
    return placedRecordsWhere(database, "1");
}

std::vector<PlacedRecord> loadPlacedRecords(const QString& databasePath) {
    std::vector<PlacedRecord> records;
    withDatabase(databasePath, Access::Read,
                 [&](SQLite::Database& database) { records = loadPlacedRecords(database); });
    return records;
}

void storeAttachments(const QString& databasePath, const QMap<QString, Attachment>& attachments,
                      const std::vector<FindingAnchor>& parts) {
    withDatabase(databasePath, Access::Write, [&](SQLite::Database& database) {
        writeAnchors(database, parts);
        SQLite::Statement update(database, "UPDATE team_records SET finding_id = ?, finding_time = ? WHERE id = ?");
        for (const auto& [id, attachment] : attachments.asKeyValueRange())
            sql::bound(update, attachment.findingId, attachment.time, id).exec();
    });
}

int countWaitingRecords(const QString& databasePath) {
    int count = 0;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        count = database
                    .execAndGet("SELECT count(*) FROM team_records WHERE placed IS NULL AND NOT undone "
                                "AND edit_id IS NULL AND reproduction_id IS NULL")
                    .getInt();
        for (const PlacedRecord& placed : placedRecordsWhere(database, "finding_id IS NULL AND NOT undone"))
            count += placed.needsFinding() ? 1 : 0;
    });
    return count;
}

std::vector<Reproduction> loadColleaguesOutcomes(SQLite::Database& database, const std::vector<Artifact>& artifacts) {
    std::vector<Reproduction> runs;
    for (const auto& [record, attachment] : placedRecordsWhere(
             database, "NOT undone AND json_extract(placed, '$.action') IN ('reproduction', 'bisection')")) {
        const EditRow& row = record.row;
        Reproduction run;
        run.cell = row.cell;
        run.outcome = fromName<Outcome>(row.state).value_or(Outcome::Inconclusive);
        run.explanation = (record.author.isEmpty() ? QString() : "Run by " + record.author + ". ") + row.note;
        run.targetLane = row.lane;
        if (row.action == "bisection") {
            run.targetTime = attachment.time;
            run.log = QString::fromStdString(colleaguesBisection(record, attachment.findingId));
        } else if (const auto target = std::ranges::find(artifacts, row.findingId, &Artifact::name);
                   target != artifacts.end()) {
            run.targetArtifactId = target->id;
        } else {
            run.targetTime = row.buildTime;
        }
        runs.push_back(std::move(run));
    }
    return runs;
}

} // namespace nightjar

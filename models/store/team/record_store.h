#pragma once

#include "models/core/history.h"
#include "models/store/team/team_record.h"

namespace SQLite {
class Database;
}

// The table of records. Those that take a path throw nightjar::Error.
namespace nightjar {

/// Ours and all that we have of others, in their order.
std::vector<TeamRecord> loadTeamRecords(const QString& databasePath);

struct MergedRecords {
    int added = 0;
    int undone = 0;
};

/// Adds the unknown ones, and undoes those that were undone elsewhere. Call placeRecords() afterwards.
MergedRecords mergeRecords(SQLite::Database& database, const std::vector<TeamRecord>& records);
MergedRecords mergeAndPlaceRecords(const QString& databasePath, const std::vector<TeamRecord>& records);

/// The finding here that a colleague's record is about.
struct Attachment {
    QString findingId{};
    std::optional<Timestamp> time{}; ///< when it began or, for artifacts, the time of the newest that the author saw

    bool operator==(const Attachment&) const = default;
};

/// A colleague's record, in this database's names.
struct PlacedRecord {
    TeamRecord record;
    Attachment attachment;

    bool needsFinding() const { return record.row.isOfFinding() || record.row.action == "bisection"; }
};

/// In their order, also the undone ones.
std::vector<PlacedRecord> loadPlacedRecords(SQLite::Database& database);
std::vector<PlacedRecord> loadPlacedRecords(const QString& databasePath);

/// By the ids of the records. `parts` are the anchors that colleagues' splits need.
void storeAttachments(const QString& databasePath, const QMap<QString, Attachment>& attachments,
                      const std::vector<FindingAnchor>& parts);

/// Colleagues' records that stand, but whose builds or findings are not here.
int countWaitingRecords(const QString& databasePath);

/// They have neither a local run nor a command, and only a bisection has a log.
std::vector<Reproduction> loadColleaguesOutcomes(SQLite::Database& database, const std::vector<Artifact>& artifacts);

} // namespace nightjar

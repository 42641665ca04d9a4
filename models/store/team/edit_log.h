#pragma once

#include "models/store/build_loader.h"
#include "models/store/team/team_record.h"

// Our edits and our colleagues' in one order, and what they come to.
namespace nightjar {

struct LoggedEdit {
    TeamRecord record{}; ///< in this database's names. It has no id if it is not shared, or not recorded yet
    qint64 editId = 0;   ///< 0 for a colleague's
    Timestamp step{};    ///< ours that were made together have the same
};

/// With the undone ones, through which a later edit may follow an earlier one.
std::vector<LoggedEdit> loadEditLog(SQLite::Database& database, CurrentLanes& lanes);

/// Edits with the same subject replace each other: those of one finding, or of one excluded thing. Else it is empty.
QString subjectOf(const EditRow& row);

/// The edits of one subject, in order.
using EditThread = std::vector<const TeamRecord*>;

/// Those that stand and that no later one follows. With a field, only those that set it count.
EditThread headsOf(const EditThread& thread, const QString& field = {});

/// Each field is as the last who knew of the others left it. Where people did not know of each other, all their notes,
/// links and owners are kept, and the state is that of whoever had seen the newest results, and then of the last.
/// Nothing if all the edits were undone.
std::optional<TriageEdit> mergedTriage(const EditThread& thread);

/// Without the anchors.
Annotations sumOfEdits(const std::vector<LoggedEdit>& log);

} // namespace nightjar

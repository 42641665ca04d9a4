#include "models/store/annotation_store.h"

#include "models/core/overloaded.h"
#include "models/core/secrets.h"
#include "models/store/build_loader.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"

namespace nightjar {
namespace {

/// A row of `edits`. Each action uses some of the columns.
struct EditRow {
    QString action;
    QString findingId{};
    QString state{};
    QString note{};
    QString issueUrl{};
    QString lane{};
    std::optional<Timestamp> buildTime{};
    QString cell{};
    QString metric{};
    QStringList cells{};
    QString owner{};
};

EditRow rowOfEdit(const Edit& edit) {
    const auto ofFinding = [](const char* action, const QString& id, const auto& e) {
        return EditRow{action, id, nameOf(e.triage.state), e.triage.note, e.triage.issueUrl, {}, e.scope.newest,
                       {},     {}, e.scope.cells,          e.triage.owner};
    };
    return std::visit(
        Overloaded{[&](const TriageEdit& e) { return ofFinding("triage", e.findingId, e); },
                   [&](const SplitEdit& e) { return ofFinding("split", e.partId, e); },
                   [](const ExclusionEdit& e) {
                       const Exclusion& x = e.exclusion;
                       return EditRow{.action = e.excluded ? "exclude" : "include",
                                      .note = x.reason,
                                      .lane = x.lane,
                                      .buildTime = x.buildTime,
                                      .cell = x.cell,
                                      .metric = x.metric};
                   },
                   [](const BaselineEdit& e) {
                       return EditRow{.action = "baseline", .lane = localLane, .buildTime = e.runTime, .cell = e.cell};
                   },
                   [](const DateEdit& e) {
                       return EditRow{.action = "date", .findingId = e.artifactName, .buildTime = e.time};
                   },
                   [](const JoinEdit& e) {
                       EditRow row{.action = "join", .lane = e.project};
                       for (const auto& [from, to, entry] : e.renames)
                           row.cells << from << to << entry;
                       return row;
                   },
                   [](const DirectionEdit& e) {
                       return EditRow{.action = "direction",
                                      .state = e.direction ? nameOf(*e.direction) : QString(),
                                      .metric = e.metric};
                   }},
        edit);
}

Edit editOfRow(const EditRow& row) {
    const Triage triage{fromName<TriageState>(row.state).value_or(TriageState::Open), row.note, row.issueUrl,
                        row.owner};
    const TriageScope scope{row.buildTime.value_or(Timestamp()), row.cells};
    if (row.action == "triage")
        return TriageEdit{row.findingId, triage, scope};
    if (row.action == "split")
        return SplitEdit{row.findingId, triage, scope};
    if (row.action == "baseline")
        return BaselineEdit{row.cell, row.buildTime.value_or(Timestamp())};
    if (row.action == "date")
        return DateEdit{row.findingId, row.buildTime.value_or(Timestamp())};
    if (row.action == "direction")
        return DirectionEdit{row.metric, fromName<Direction>(row.state)};
    if (row.action == "join") {
        JoinEdit join{row.lane, {}};
        for (qsizetype i = 0; i + 2 < row.cells.size(); i += 3)
            join.renames.push_back({row.cells[i], row.cells[i + 1], row.cells[i + 2]});
        return join;
    }
    return ExclusionEdit{{row.lane, row.buildTime.value_or(Timestamp()), row.cell, row.metric, row.note},
                         row.action == "exclude"};
}

void writeAnchors(SQLite::Database& database, const std::vector<FindingAnchor>& anchors) {
    SQLite::Statement insert(database, "INSERT OR REPLACE INTO finding_anchors (id, lane, kind, first_seen, cells, "
                                       "provisional, is_part, parent_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    for (const FindingAnchor& anchor : anchors) {
        sql::bound(insert, anchor.id, anchor.lane, nameOf(anchor.kind), anchor.firstSeen, anchor.cells,
                   anchor.provisional, anchor.isPart, anchor.parentId)
            .exec();
    }
}

} // namespace

Annotations loadAnnotations(SQLite::Database& database) {
    Annotations annotations;
    CurrentLanes lanes(database);
    SQLite::Statement anchors(database, "SELECT id, lane, kind, first_seen, cells, provisional, is_part, parent_id "
                                        "FROM finding_anchors ORDER BY id");
    while (anchors.executeStep()) {
        const auto column = [&](int index) { return anchors.getColumn(index); };
        annotations.anchors.push_back({sql::text(column(0)), lanes.of(sql::text(column(1)), sql::time(column(3))),
                                       fromName<FindingKind>(sql::text(column(2))).value_or(FindingKind::Failure),
                                       sql::time(column(3)), sql::list(column(4)), column(5).getInt() != 0,
                                       column(6).getInt() != 0, sql::text(column(7))});
    }
    SQLite::Statement edits(database, "SELECT action, finding_id, state, note, issue_url, lane, build_time, cell, "
                                      "metric, cells, owner, made_at FROM edits WHERE NOT undone ORDER BY id");
    Timestamp lastMade;
    while (edits.executeStep()) {
        const auto text = [&](int index) { return sql::text(edits.getColumn(index)); };
        const Timestamp time = sql::time(edits.getColumn(6));
        const QString lane = text(0) == "exclude" || text(0) == "include" ? lanes.of(text(5), time) : text(5);
        annotations.apply(editOfRow({text(0), text(1), text(2), text(3), text(4), lane, time, text(7), text(8),
                                     sql::list(edits.getColumn(9)), text(10)}));
        const Timestamp made = sql::time(edits.getColumn(11));
        annotations.editsInLastStep = std::exchange(lastMade, made) == made ? annotations.editsInLastStep + 1 : 1;
    }
    for (FindingAnchor& anchor : annotations.anchors)
        anchor.cells = annotations.withJoinedNames(anchor.cells);
    return annotations;
}

void storeEdits(const QString& databasePath, const std::vector<AnchoredEdit>& edits) {
    withDatabase(databasePath, Access::Write, [&](SQLite::Database& database) {
        SQLite::Statement insert(database,
                                 "INSERT INTO edits (made_at, action, finding_id, state, note, issue_url, lane, "
                                 "build_time, cell, metric, cells, owner) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
        const Timestamp made = now();
        for (const auto& [edit, anchor] : edits) {
            if (anchor)
                writeAnchors(database, {*anchor});
            const EditRow row = rowOfEdit(edit);
            sql::bound(insert, made, row.action, row.findingId, row.state, withoutSecrets(row.note), row.issueUrl,
                       row.lane, row.buildTime, row.cell, row.metric, row.cells, withoutSecrets(row.owner))
                .exec();
        }
    });
}

void storeEdit(const QString& databasePath, const Edit& edit, const std::optional<FindingAnchor>& anchor) {
    storeEdits(databasePath, {{edit, anchor}});
}

std::optional<Edit> undoLastEdit(const QString& databasePath) {
    std::optional<Edit> undone;
    withDatabase(databasePath, Access::Write, [&](SQLite::Database& database) {
        const Annotations annotations = loadAnnotations(database);
        undone = annotations.lastEdit;
        SQLite::Statement undo(
            database,
            "UPDATE edits SET undone = 1 WHERE id IN (SELECT id FROM edits WHERE NOT undone ORDER BY id DESC LIMIT ?)");
        sql::bound(undo, annotations.editsInLastStep).exec();
    });
    return undone;
}

void storeAnchors(const QString& databasePath, const std::vector<FindingAnchor>& anchors) {
    withDatabase(databasePath, Access::Write, [&](SQLite::Database& database) { writeAnchors(database, anchors); });
}

} // namespace nightjar

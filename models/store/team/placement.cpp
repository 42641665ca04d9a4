#include "models/store/team/placement.h"

#include "models/store/history_loader.h"
#include "models/store/sql_values.h"
#include "models/store/team/content_marks.h"

#include <algorithm>

namespace nightjar {
namespace {

class RecordPlacer {
public:
    explicit RecordPlacer(SQLite::Database& database) : m_database(database), m_marks(database) {}

    std::optional<TeamRecord> place(TeamRecord record) {
        const bool isHere = record.row.action == "direction" ||
                            (record.artifacts.isEmpty() ? placeInLane(record) : placeAtArtifact(record));
        return isHere ? std::optional(std::move(record)) : std::nullopt;
    }

private:
    bool placeInLane(TeamRecord& record) {
        EditRow& row = record.row;
        std::vector<const BuildMarks::Report*> same;
        QHash<QString, QString> names;
        for (const BuildMark& mark : record.builds) {
            for (const BuildMarks::Report& report : m_marks.at(mark.time)) {
                if (report.digest == mark.digest) {
                    same.push_back(&report);
                    names.insert(report.names);
                }
            }
        }
        if (same.empty())
            return false;
        // The same results may have been imported twice. The name that is most like the author's decides.
        const bool isJoin = row.action == "join";
        const BuildMarks::Report& best = *std::ranges::min(same, {}, [&](const BuildMarks::Report* report) {
            return std::tuple((isJoin ? report->project : report->lane) != row.lane,
                              report->lane.section('/', -1) != row.lane.section('/', -1), report->lane);
        });
        row.lane = isJoin ? best.project : best.lane;
        const auto ownName = [&](const QString& name) { return names.value(name, name); };
        row.cell = ownName(row.cell);
        row.metric = ownName(row.metric);
        std::ranges::transform(row.cells, row.cells.begin(), ownName);
        if (record.anchor)
            std::ranges::transform(record.anchor->cells, record.anchor->cells.begin(), ownName);
        return true;
    }

    bool placeAtArtifact(TeamRecord& record) {
        if (!m_artifactNames) {
            m_artifactNames.emplace();
            for (const Artifact& artifact : loadArtifacts(m_database)) {
                for (const QString& digest : digestsOf(artifact))
                    m_artifactNames->try_emplace(digest, artifact.name);
            }
        }
        for (const QString& digest : std::as_const(record.artifacts)) {
            if (const auto known = m_artifactNames->find(digest); known != m_artifactNames->end()) {
                record.row.findingId = known->second;
                return true;
            }
        }
        return false;
    }

    SQLite::Database& m_database;
    BuildMarks m_marks;
    std::optional<std::map<QString, QString>> m_artifactNames;
};

} // namespace

void placeRecords(SQLite::Database& database) {
    std::vector<TeamRecord> records;
    SQLite::Statement query(database,
                            "SELECT document FROM team_records WHERE edit_id IS NULL AND reproduction_id IS NULL");
    while (query.executeStep())
        records.push_back(recordOfText(query.getColumn(0).getString()));

    RecordPlacer placer(database);
    SQLite::Statement update(database, "UPDATE team_records SET placed = ?1, finding_id = NULL, finding_time = NULL "
                                       "WHERE id = ?2 AND placed IS NOT ?1");
    for (const TeamRecord& record : records) {
        const auto placed = placer.place(record);
        sql::bound(update, placed ? std::optional(textOfRecord(*placed)) : std::nullopt, record.id).exec();
    }
}

} // namespace nightjar

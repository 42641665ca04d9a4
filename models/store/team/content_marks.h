#pragma once

#include "models/core/artifact.h"
#include "models/store/build_loader.h"
#include "models/store/team/team_record.h"

// How builds and artifacts are known again in a colleague's database.
namespace nightjar {

class BuildMarks {
public:
    explicit BuildMarks(SQLite::Database& database) : m_database(database) {}

    /// One stored report: a revision or a shard of a build.
    struct Report {
        QString lane;
        QString project;
        QString digest;
        QHash<QString, QString> names{}; ///< of its cells and metrics that are shared under another, by that name
    };

    /// Of all lanes.
    const std::vector<Report>& at(Timestamp time);
    /// Adds those of the build, if there is one. The lane may be followed by its set-up.
    void addTo(std::vector<BuildMark>& marks, const QString& laneLabel, Timestamp time);
    /// Of the last few builds in each of its lanes.
    std::vector<BuildMark> newestOf(const QString& project);

private:
    const std::multimap<Timestamp, StoredReports>& builds();

    SQLite::Database& m_database;
    std::optional<std::multimap<Timestamp, StoredReports>> m_builds;
    std::map<Timestamp, std::vector<Report>> m_reports;
};

/// That of its report, if it has one, and that of its rank files, since a colleague may have only one of the two.
QStringList digestsOf(const Artifact& artifact);

} // namespace nightjar

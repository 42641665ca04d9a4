#include "models/store/history_loader.h"

#include "models/formats/baselines_file.h"
#include "models/store/annotation_store.h"
#include "models/store/artifact_loader.h"
#include "models/store/build_loader.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"

#include <algorithm>

namespace nightjar {
namespace {

QMap<QString, Baselines> loadBaselines(SQLite::Database& database) {
    SQLite::Statement query(database, "SELECT project, body, max(imported_at) FROM documents JOIN document_origins "
                                      "USING (id) WHERE kind = 'baselines' GROUP BY project");
    QMap<QString, Baselines> baselines;
    while (query.executeStep())
        baselines.insert(sql::text(query.getColumn(0)), readBaselines(query.getColumn(1).getString()));
    return baselines;
}

qint64 generationOf(SQLite::Database& database) {
    return database.execAndGet("SELECT generation FROM store_state").getInt64();
}

std::vector<Reproduction> loadReproductions(SQLite::Database& database) {
    SQLite::Statement query(
        database,
        "SELECT local_build_id, cell, target_lane, target_time, outcome, explanation, "
        "differences, next_step, command, log, local_artifact_id, target_artifact_id FROM reproductions ORDER BY id");
    const auto column = [&](int index) { return query.getColumn(index); };
    std::vector<Reproduction> runs;
    while (query.executeStep()) {
        runs.push_back({.localBuildId = column(0).getInt64(),
                        .localArtifactId = column(10).getInt64(),
                        .targetArtifactId = column(11).getInt64(),
                        .cell = sql::text(column(1)),
                        .targetLane = sql::text(column(2)),
                        .targetTime = column(3).isNull() ? std::nullopt : std::optional(sql::time(column(3))),
                        .outcome = fromName<Outcome>(sql::text(column(4))).value_or(Outcome::Inconclusive),
                        .explanation = sql::text(column(5)),
                        .differences = sql::list(column(6)),
                        .nextStep = sql::text(column(7)),
                        .command = sql::list(column(8)),
                        .log = sql::text(column(9))});
    }
    return runs;
}

} // namespace

HistoryPtr loadHistory(const QString& databasePath, const History& earlier, std::optional<int> mostOfALane) {
    auto history = std::make_shared<History>();
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        history->generation = generationOf(database);
        loadBuilds(database, *history, earlier, mostOfALane);
        history->artifacts = loadArtifacts(database);
        history->reproductions = loadReproductions(database);
        history->annotations = loadAnnotations(database);
        history->baselines = loadBaselines(database);
    });
    for (Artifact& artifact : history->artifacts)
        artifact.time = history->annotations.artifactTimes.value(artifact.name, artifact.fileTime);
    std::ranges::stable_sort(history->artifacts, {}, &Artifact::time);
    return history;
}

qint64 storeGeneration(const QString& databasePath) {
    qint64 generation = 0;
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) { generation = generationOf(database); });
    return generation;
}

} // namespace nightjar

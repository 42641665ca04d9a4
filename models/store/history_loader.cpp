#include "models/store/history_loader.h"

#include "models/core/error.h"
#include "models/readers/aorta/baselines_file.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "models/readers/artifacts/sweep_assembly.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/store/annotation_store.h"
#include "models/store/build_loader.h"
#include "models/store/database.h"
#include "models/store/sql_values.h"
#include "models/store/team/record_store.h"
#include "models/store/trace_store.h"

#include <algorithm>

namespace nightjar {
namespace {

/// `parts` is bound to the artifact, and gives the launch, rank, document id, digest and body of each.
void loadArtifactContent(Artifact& artifact, SQLite::Statement& parts) {
    std::optional<ParitySweep> report;
    std::vector<ParityLaunch> launches;
    while (parts.executeStep()) {
        const ArtifactPart& part =
            artifact.parts.emplace_back(ArtifactPart{sql::text(parts.getColumn(0)), parts.getColumn(1).getInt(),
                                                     sql::text(parts.getColumn(3)), parts.getColumn(2).getInt64()});
        if (!part.launch.isEmpty() && (launches.empty() || launches.back().name != part.launch))
            launches.push_back({part.launch});
        if (part.documentId == 0)
            continue;
        const Json document = parseJson({parts.getColumn(4).getString(), {}});
        if (!part.launch.isEmpty())
            launches.back().ranks.emplace(part.rank, readRankFile(document));
        else if (isParityReport(document))
            report = readParityReport(document);
        else if (isKernelCheck(document))
            artifact.content = readKernelCheck(document);
        else
            artifact.content = readOtherArtifact(document).value_or(OtherArtifact());
    }
    if (report || !launches.empty())
        artifact.content = assembleSweep(std::move(report), std::move(launches));
}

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
                        .targetTime = sql::optionalTime(column(3)),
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

std::vector<Artifact> loadArtifacts(SQLite::Database& database, std::optional<qint64> id) {
    SQLite::Statement query(
        database, "SELECT id, name, source, file_time, project FROM artifacts WHERE ?1 IS NULL OR id = ?1 ORDER BY id");
    SQLite::Statement parts(database,
                            "SELECT launch, rank, document_id, digest, body FROM artifact_parts "
                            "LEFT JOIN documents ON id = document_id WHERE artifact_id = ? ORDER BY launch, rank");
    std::vector<Artifact> artifacts;
    for (sql::bound(query, id); query.executeStep();) {
        const Timestamp time = sql::time(query.getColumn(3));
        Artifact& artifact = artifacts.emplace_back(Artifact{
            query.getColumn(0).getInt64(), sql::text(query.getColumn(1)), sql::text(query.getColumn(2)), time, time});
        try {
            loadArtifactContent(artifact, sql::bound(parts, artifact.id));
        } catch (const InputError& error) {
            // An import that meets this must not blame the file that it is reading.
            reportDamage("stored artifact " + artifact.name + ", " + error.message());
        }
        std::visit([&](auto& content) { content.provenance.project = sql::text(query.getColumn(4)); },
                   artifact.content);
    }
    return artifacts;
}

HistoryPtr loadHistory(const QString& databasePath, const History& earlier, std::optional<int> mostOfALane) {
    auto history = std::make_shared<History>();
    withDatabase(databasePath, Access::Read, [&](SQLite::Database& database) {
        history->generation = generationOf(database);
        history->annotations = loadAnnotations(database);
        loadBuilds(database, *history, earlier, mostOfALane);
        history->artifacts = loadArtifacts(database);
        // Ours come last, so that they count as the latest.
        history->reproductions = loadColleaguesOutcomes(database, history->artifacts);
        std::ranges::move(loadReproductions(database), std::back_inserter(history->reproductions));

        history->traces = std::make_shared<const TraceCatalog>(loadTraceCatalog(database, databasePath));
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

#include "models/store/build_loader.h"

#include "models/core/metric.h"
#include "models/readers/aorta/matrix_reader.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/store/packed_measurements.h"
#include "models/store/sql_values.h"

#include <QCryptographicHash>

#include <algorithm>
#include <unordered_map>

namespace nightjar {
namespace {

struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
};

/// Reads the rows of one build after another. Names repeat every night, so each is decoded and kept once.
class ResultLoader {
public:
    explicit ResultLoader(SQLite::Database& database)
        : m_packer(database),
          m_matrices(database),
          m_results(database, "SELECT position, cell, recipe, verdict, reasons, error, step_time_source, trials, "
                              "passed_count, failed_count, error_count, measurements, matrix_folder "
                              "FROM results WHERE build_id = ? ORDER BY position"),
          m_bounds(database, "SELECT position, metric, policy, observed, limit_value "
                             "FROM bounds WHERE build_id = ? ORDER BY position, ordinal") {}

    QList<Result> load(qint64 buildId) {
        QList<Result> results;
        results.reserve(m_lastRowCount);
        for (sql::bound(m_results, buildId); m_results.executeStep();)
            readRow(results.emplace_back());
        m_lastRowCount = results.size();
        for (sql::bound(m_bounds, buildId); m_bounds.executeStep();) {
            const auto column = [&](int index) { return m_bounds.getColumn(index); };
            const auto owner = std::ranges::lower_bound(results, column(0).getInt(), {}, &Result::position);
            if (owner != results.end()) {
                owner->bounds.push_back(
                    {shared(column(1)), shared(column(2)), sql::number(column(3)), sql::number(column(4))});
            }
        }
        return results;
    }

private:
    void readRow(Result& result) {
        const auto column = [&](int index) { return m_results.getColumn(index); };
        result.position = column(0).getInt();
        result.cell = shared(column(1));
        result.entry = sharedEntryOf(result.cell);
        result.recipe = shared(column(2));
        result.verdict = fromName<Verdict>(shared(column(3))).value_or(Verdict::Skip);
        result.reasons = sql::list(column(4));
        result.error = sql::text(column(5));
        result.stepTimeSource = shared(column(6));
        if (!column(7).isNull())
            result.trials = {column(7).getInt(), column(8).getInt(), column(9).getInt(), column(10).getInt()};
        const auto* packed = static_cast<const char*>(column(11).getBlob());
        result.measurements = m_packer.unpack({packed, column(11).getBytes()});
        if (!m_matrices.isEmpty())
            result.matrix = m_matrices.find(result, sql::text(column(12)));
    }

    QString sharedEntryOf(const QString& cell) {
        const auto known = m_entries.constFind(cell);
        return known != m_entries.constEnd() ? *known : *m_entries.insert(cell, entryOf(cell));
    }

    QString shared(const SQLite::Column& column) {
        const char* bytes = column.getText();
        const std::string_view utf8(bytes, column.getBytes());
        if (const auto known = m_strings.find(utf8); known != m_strings.end())
            return known->second;
        return m_strings.emplace(utf8, sql::text(column)).first->second;
    }

    MeasurementPacker m_packer;
    MatrixIndex m_matrices;
    SQLite::Statement m_results;
    SQLite::Statement m_bounds;
    std::unordered_map<std::string, QString, TextHash, std::equal_to<>> m_strings;
    QHash<QString, QString> m_entries;
    qsizetype m_lastRowCount = 0;
};

QByteArray digestOfMatrices(SQLite::Database& database) {
    SQLite::Statement query(database, "SELECT digest || source FROM documents WHERE kind = 'matrix' ORDER BY id");
    QCryptographicHash hash(QCryptographicHash::Sha256);
    while (query.executeStep())
        hash.addData(QByteArrayView(query.getColumn(0).getText()));
    return hash.result();
}

bool hasSameNames(const Result& a, const Result& b) {
    return isSameName(a.cell, b.cell) && a.measurements.metrics() == b.measurements.metrics();
}

bool isSameRevision(const Build& a, const Build& b) {
    return std::tie(a.id, a.digest, a.revision, a.source, a.project) ==
           std::tie(b.id, b.digest, b.revision, b.source, b.project);
}

} // namespace

MatrixIndex::MatrixIndex(SQLite::Database& database) {
    SQLite::Statement query(database, "SELECT source, body FROM documents WHERE kind = 'matrix' ORDER BY id");
    while (query.executeStep()) {
        for (MatrixCell& read : readMatrixFile(parseJson({query.getColumn(1).getString(), {}}))) {
            const auto cell = std::make_shared<const MatrixCell>(std::move(read));
            m_byFolder.insert(matrixFolderOf(sql::text(query.getColumn(0))), cell);
            if (cell->meanWallClockSec)
                m_byWallClock.insert(*cell->meanWallClockSec, cell);
        }
    }
}

std::shared_ptr<const MatrixCell> MatrixIndex::find(const Result& row, const QString& folder) const {
    const QString name = row.cell.section("::", 1);
    for (const Cell& cell : m_byFolder.values(folder)) {
        if (cell->name == name && !folder.isEmpty())
            return cell;
    }
    for (const Cell& cell : m_byWallClock.values(row.value(wallClockMetric).value_or(0))) {
        if (cell->name == name && cell->meanStepTimeMs == row.value(stepTimeMetric))
            return cell;
    }
    return nullptr;
}

void loadBuilds(SQLite::Database& database, History& history, const History& earlier, std::optional<int> mostOfALane) {
    history.matrixDigest = digestOfMatrices(database);
    const bool mayShare = history.matrixDigest == earlier.matrixDigest;
    QHash<QString, const Build*> known;
    for (const Build* build : mayShare ? earlier.allBuilds() : BuildList())
        known.insert(build->digest, build);

    // Local runs are few and carry fields that have no columns, so they are read from their documents.
    SQLite::Statement query(
        database,
        "SELECT id, lane, generated_at, revision, rocm, torch, hip, base_image, head_sha, aorta_version, error, "
        "source, CASE lane WHEN 'local' THEN body END, project, digest "
        "FROM (SELECT *, row_number() OVER (PARTITION BY lane ORDER BY generated_at DESC) AS age FROM current_builds) "
        "JOIN documents USING (id) LEFT JOIN document_origins USING (id) "
        "WHERE ?1 IS NULL OR age <= ?1 OR lane = 'local' ORDER BY generated_at, lane");
    const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
    std::optional<ResultLoader> resultLoader;
    QList<Build> builds;
    QHash<QString, qsizetype> newestOfLane;
    for (sql::bound(query, mostOfALane); query.executeStep();) {
        Build& build = builds.emplace_back();
        const qint64 id = query.getColumn(0).getInt64();
        const QString digest = text(14);
        if (const Build* same = known.value(digest)) {
            build = *same;
        } else if (const auto body = query.getColumn(12); !body.isNull()) {
            build = readNightlyReport(parseJson({body.getString(), {}})).build;
        } else {
            build.lane = text(1);
            build.generatedAt = sql::time(query.getColumn(2));
            build.stack = {text(4), text(5), text(6), text(7)};
            build.headSha = text(8);
            build.aortaVersion = text(9);
            build.error = text(10);
            build.results = (resultLoader ? *resultLoader : resultLoader.emplace(database)).load(id);
        }
        build.id = id;
        build.digest = digest;
        build.revision = query.getColumn(3).getInt();
        build.source = text(11);
        build.project = text(13);
        if (const qsizetype before = newestOfLane.value(build.lane, -1); build.layout.isEmpty()) {
            const bool isAlike = before >= 0 && std::ranges::equal(builds.at(before).results,
                                                                   std::as_const(build.results), hasSameNames);
            build.layout = isAlike ? builds.at(before).layout : digest;
        }
        newestOfLane[build.lane] = builds.size() - 1;
    }
    history.isPartial =
        mostOfALane && builds.size() < database.execAndGet("SELECT count(*) FROM current_builds").getInt64();
    history.builds = mayShare && std::ranges::equal(builds, earlier.builds, isSameRevision) ? earlier.builds : builds;
}

} // namespace nightjar

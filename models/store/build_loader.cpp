#include "models/store/build_loader.h"

#include "models/core/metric.h"
#include "models/readers/aorta/matrix_reader.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/store/packed_measurements.h"
#include "models/store/sql_values.h"

#include <QCryptographicHash>
#include <QMultiHash>

#include <algorithm>
#include <unordered_map>

namespace nightjar {
namespace {

/// The cells of every stored matrix.json, by which rows find theirs, whichever was imported first.
class MatrixIndex {
public:
    explicit MatrixIndex(SQLite::Database& database);

    bool isEmpty() const { return m_byFolder.isEmpty(); }
    /// By the folder that the row names. For a file that was moved, by the row's times, which are copied from it.
    std::shared_ptr<const MatrixCell> find(const Result& row, const QString& folder) const;

private:
    using Cell = std::shared_ptr<const MatrixCell>;
    QMultiHash<QString, Cell> m_byFolder;
    QMultiHash<double, Cell> m_byWallClock;
};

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
    const QString name = row.nameInEntry();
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

struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
};

/// Reads the rows of one build after another. Names repeat every night, so each is decoded and kept once.
class ResultLoader {
public:
    explicit ResultLoader(SQLite::Database& database)
        : m_packer(database),
          m_matrices(database),
          m_results(database, "SELECT position, cell, recipe, verdict, reasons, error, kind, trials, "
                              "passed_count, failed_count, error_count, measurements, matrix_folder, entry, samples "
                              "FROM results WHERE build_id = ? ORDER BY position"),
          m_bounds(database, "SELECT position, metric_id, policy, observed, limit_value "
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
                const Metric& metric = m_packer.metricWithId(column(1).getUInt());
                owner->bounds.push_back(
                    {metric.name, shared(column(2)), sql::number(column(3)), sql::number(column(4)), &metric});
            }
        }
        return results;
    }

private:
    void readRow(Result& result) {
        const auto column = [&](int index) { return m_results.getColumn(index); };
        result.position = column(0).getInt();
        result.cell = shared(column(1));
        result.entry = shared(column(13));
        result.recipe = shared(column(2));
        result.verdict = fromName<Verdict>(shared(column(3))).value_or(Verdict::Skip);
        result.reasons = sql::list(column(4));
        result.error = sql::text(column(5));
        if (!column(6).isNull())
            result.kind = fromName<RowKind>(shared(column(6))).value_or(RowKind::Cell);
        if (!column(7).isNull())
            result.trials = {column(7).getInt(), column(8).getInt(), column(9).getInt(), column(10).getInt()};
        result.measurements = m_packer.unpack(blobOf(column(11)), blobOf(column(14)));
        if (!m_matrices.isEmpty())
            result.matrix = m_matrices.find(result, sql::text(column(12)));
    }

    static QByteArrayView blobOf(const SQLite::Column& column) {
        const auto* bytes = static_cast<const char*>(column.getBlob());
        return {bytes, column.getBytes()};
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

    qsizetype m_lastRowCount = 0;
};

QByteArray digestOfMatrices(SQLite::Database& database) {
    SQLite::Statement query(database, "SELECT digest || source FROM documents WHERE kind = 'matrix' ORDER BY id");
    QCryptographicHash hash(QCryptographicHash::Sha256);
    while (query.executeStep())
        hash.addData(QByteArrayView(query.getColumn(0).getText()));
    return hash.result();
}

bool isSameRevision(const Build& a, const Build& b) {
    return std::tie(a.id, a.digest, a.revision, a.source, a.project, a.isInFuture) ==
           std::tie(b.id, b.digest, b.revision, b.source, b.project, b.isInFuture);
}

/// A build that has a cell under both names keeps both.
void renameCells(Build& build, const QMap<QString, Rename>& renames) {
    QSet<QString> taken;
    for (const Result& row : std::as_const(build.results))
        taken << row.cell;
    for (Result& row : build.results) {
        if (const auto rename = renames.find(row.cell); rename != renames.end() && !taken.contains(rename->to)) {
            taken << (row.cell = rename->to);
            row.entry = rename->entry;
        }
    }
}

} // namespace

void loadBuilds(SQLite::Database& database, History& history, const History& earlier, std::optional<int> mostOfALane) {
    history.matrixDigest = digestOfMatrices(database);
    const auto& renames = history.annotations.renames;
    const bool mayShare = history.matrixDigest == earlier.matrixDigest && renames == earlier.annotations.renames;
    QHash<QString, const Build*> known;
    for (const Build* build : mayShare ? earlier.allBuilds() : BuildList())
        known.insert(build->digest, build);

    // Local runs are few and carry fields that have no columns, so they are read from their documents.
    SQLite::Statement query(
        database,
        "SELECT id, lane, generated_at, revision, properties, identifiers, repository, commit_id, commit_time, error, "
        "source, CASE lane WHEN 'local' THEN body END, project, digest "
        "FROM (SELECT *, row_number() OVER (PARTITION BY lane ORDER BY generated_at DESC) AS age FROM current_builds) "
        "JOIN documents USING (id) LEFT JOIN document_origins USING (id) "
        "WHERE ?1 IS NULL OR age <= ?1 OR lane = 'local' ORDER BY generated_at, lane");
    const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
    std::optional<ResultLoader> resultLoader;
    QList<Build> builds;
    std::unordered_map<std::string, Properties> stacks; // shared, so that a scan can tell equal ones at a glance
    for (sql::bound(query, mostOfALane); query.executeStep();) {
        Build& build = builds.emplace_back();
        const qint64 id = query.getColumn(0).getInt64();
        const QString digest = text(13);
        if (const Build* same = known.value(digest)) {
            build = *same;
        } else if (const auto body = query.getColumn(11); !body.isNull()) {
            build = readNightlyReport(parseJson({body.getString(), {}})).build;
        } else {
            build.lane = text(1);
            build.generatedAt = sql::time(query.getColumn(2));
            const auto [stack, isNew] = stacks.try_emplace(query.getColumn(4).getString());
            if (isNew)
                stack->second = sql::map(query.getColumn(4));
            build.properties = stack->second;
            build.identifiers = sql::map(query.getColumn(5));
            build.commit = {webAddressOf(text(6)), text(7), sql::optionalTime(query.getColumn(8))};
            build.error = text(9);
            build.results = (resultLoader ? *resultLoader : resultLoader.emplace(database)).load(id);
        }
        build.id = id;
        build.digest = digest;
        build.revision = query.getColumn(3).getInt();
        build.source = text(10);
        build.project = text(12);
        if (renames.contains(build.project) && !known.contains(digest))
            renameCells(build, renames[build.project]);
    }
    history.metrics = arrangeBuilds(builds, now());
    history.isPartial =
        mostOfALane && builds.size() < database.execAndGet("SELECT count(*) FROM current_builds").getInt64();
    history.builds = mayShare && std::ranges::equal(builds, earlier.builds, isSameRevision) ? earlier.builds : builds;
}

} // namespace nightjar

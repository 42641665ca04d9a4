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
    MatrixIndex() = default;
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
    explicit ResultLoader(SQLite::Database& database, MatrixIndex matrices = {})
        : m_packer(database),
          m_matrices(std::move(matrices)),
          m_body(database, "SELECT body FROM documents WHERE id = ?"),
          m_results(database, "SELECT position, cell, recipe, verdict, reasons, error, kind, trials, "
                              "passed_count, failed_count, error_count, measurements, matrix_folder, entry, samples "
                              "FROM results WHERE build_id = ? ORDER BY position"),
          m_bounds(database, "SELECT position, metric_id, policy, observed, limit_value "
                             "FROM bounds WHERE build_id = ? ORDER BY position, ordinal") {}

    BuildPart withRows(BuildPart part) {
        Build& build = part.build;
        if (build.lane != localLane) {
            build.results = load(build.id);
            return part;
        }
        // Local runs are few and carry fields that have no columns, so they are read from their documents.
        sql::bound(m_body, build.id).executeStep();
        const Build read = readNightlyReport(parseJson({m_body.getColumn(0).getString(), {}})).build;
        build.results = read.results;
        build.local = read.local;
        build.identifiers = read.identifiers;
        return part;
    }

private:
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
    SQLite::Statement m_body;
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
    return std::tie(a.id, a.digest, a.lane, a.source, a.project, a.isInFuture) ==
           std::tie(b.id, b.digest, b.lane, b.source, b.project, b.isInFuture);
}

const std::string selectReports =
    "SELECT id, lane, generated_at, revision, properties, identifiers, repository, commit_id, commit_time, error, "
    "source, project, digest, import_id, file_digest "
    "FROM builds JOIN documents USING (id) LEFT JOIN document_origins USING (id) ";

StoredReports readReports(SQLite::Statement& query) {
    const auto text = [&](int index) { return sql::text(query.getColumn(index)); };
    StoredReports reports;
    std::unordered_map<std::string, Properties> stacks; // shared, so that a scan can tell equal ones at a glance
    while (query.executeStep()) {
        BuildPart& part = reports.emplace_back();
        Build& build = part.build;
        build.id = query.getColumn(0).getInt64();
        build.lane = text(1);
        build.generatedAt = sql::time(query.getColumn(2));
        build.revision = query.getColumn(3).getInt();
        const auto [stack, isNew] = stacks.try_emplace(query.getColumn(4).getString());
        if (isNew)
            stack->second = sql::map(query.getColumn(4));
        build.properties = stack->second;
        build.identifiers = sql::map(query.getColumn(5));
        build.commit = {webAddressOf(text(6)), text(7), sql::optionalTime(query.getColumn(8))};
        build.error = text(9);
        build.source = text(10);
        build.project = text(11);
        build.digest = text(12);
        part.importId = query.getColumn(13).getInt64();
        part.fileDigest = text(14);
    }
    return reports;
}

/// Sorts things by machine, each to the first that it may have run on.
class Machines {
public:
    std::size_t placeOf(const Properties& properties) {
        auto found =
            std::ranges::find_if(m_known, [&](const Properties& one) { return !areOtherMachines(one, properties); });
        if (found == m_known.end())
            found = m_known.insert(found, properties);
        for (const auto& [key, value] : properties.asKeyValueRange()) {
            if (!found->contains(key))
                found->insert(key, value);
        }
        return static_cast<std::size_t>(found - m_known.begin());
    }
    const std::vector<Properties>& known() const { return m_known; }

private:
    std::vector<Properties> m_known;
};

/// In a lane of nightly reports, another GPU is a change that findings name. GPUs that take turns are no change.
class MachinesOfReports {
public:
    /// They come oldest first.
    explicit MachinesOfReports(const StoredReports& reports) {
        constexpr int fewestTurns = 3;
        QHash<QString, std::pair<const Build*, int>> lastAndTurns;
        for (const BuildPart& part : reports) {
            const Build& build = part.build;
            if (build.lane == localLane || !build.properties.contains("gpu"))
                continue;
            auto& [last, turns] = lastAndTurns[build.lane];
            if (last != nullptr && areOtherMachines(gpuOf(*last), gpuOf(build)) &&
                (++turns == fewestTurns || last->generatedAt == build.generatedAt))
                m_sharedLanes << build.lane;
            last = &build;
        }
    }

    Properties of(const Build& build) const {
        const Properties machine = machineOf(build);
        return machine.isEmpty() && m_sharedLanes.contains(build.lane) ? gpuOf(build) : machine;
    }

private:
    static Properties gpuOf(const Build& build) {
        const QString gpu = build.properties.value("gpu");
        return gpu.isEmpty() ? Properties() : Properties{{"gpu", gpu}};
    }

    QSet<QString> m_sharedLanes;
};

/// Shards that each state their own time are one build, at the time of the first.
void joinShards(std::vector<StoredReports>& builds) {
    const auto shardOf = [](const BuildPart& part) { return part.build.properties.value("shard"); };
    QHash<QString, StoredReports*> openOfLane;
    for (StoredReports& reports : builds) {
        const Build& own = reports.front().build;
        StoredReports*& open = openOfLane[own.lane];
        const auto isFurtherShard = [&](const BuildPart& part) {
            return !shardOf(part).isEmpty() && std::ranges::all_of(*open, [&](const BuildPart& other) {
                return !shardOf(other).isEmpty() && shardOf(other) != shardOf(part) &&
                       other.build.commit.id == part.build.commit.id;
            });
        };
        if (open == nullptr || own.generatedAt - open->front().build.generatedAt > longestPauseInRun ||
            !std::ranges::all_of(reports, isFurtherShard)) {
            open = &reports;
            continue;
        }
        for (BuildPart& part : std::exchange(reports, {})) {
            part.build.generatedAt = open->front().build.generatedAt;
            open->push_back(std::move(part));
        }
    }
    std::erase_if(builds, [](const StoredReports& reports) { return reports.empty(); });
}

void nameLanesByMachine(std::vector<StoredReports>& builds, const MachinesOfReports& machinesOf) {
    QHash<QString, Machines> machinesOfLane;
    std::vector<std::pair<StoredReports*, std::size_t>> places;
    for (StoredReports& reports : builds) {
        Properties machine;
        for (const BuildPart& part : reports)
            machine.insert(machinesOf.of(part.build));
        if (!machine.isEmpty())
            places.emplace_back(&reports, machinesOfLane[reports.front().build.lane].placeOf(machine));
    }
    for (const auto& [reports, place] : places) {
        const std::vector<Properties>& machines = machinesOfLane[reports->front().build.lane].known();
        if (machines.size() == 1)
            continue;
        const QString lane = reports->front().build.lane + '@' + machineName(machines[place]);
        for (BuildPart& part : *reports)
            part.build.lane = lane;
    }
}

/// It changes whenever the joined build may.
QString digestOfReports(const StoredReports& reports) {
    if (reports.size() == 1)
        return reports.front().build.digest;
    QCryptographicHash hash(QCryptographicHash::Sha256);
    for (const BuildPart& part : reports)
        hash.addData((part.build.digest + part.build.source + QString::number(part.build.id)).toUtf8());
    return hash.result().toHex();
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

std::vector<StoredReports> listBuilds(SQLite::Database& database) {
    SQLite::Statement query(database, selectReports + "ORDER BY generated_at, lane, revision");
    std::vector<StoredReports> builds;
    std::size_t first = 0; // of those with the lane and time at hand
    Machines machines;
    StoredReports reports = readReports(query);
    const MachinesOfReports machinesOf(reports);
    for (BuildPart& part : reports) {
        const Build* before = builds.empty() ? nullptr : &builds.back().front().build;
        if (before == nullptr || before->generatedAt != part.build.generatedAt || before->lane != part.build.lane) {
            first = builds.size();
            machines = {};
        }
        const std::size_t place = first + machines.placeOf(machinesOf.of(part.build));
        builds.resize(std::max(builds.size(), place + 1));
        builds[place].push_back(std::move(part));
    }
    nameLanesByMachine(builds, machinesOf);
    joinShards(builds);
    return builds;
}

QString CurrentLanes::of(const QString& notedLane, Timestamp buildTime) {
    if (!m_lanesAt) {
        m_lanesAt.emplace();
        SQLite::Statement ofMachines(m_database,
                                     "SELECT 1 FROM builds WHERE instr(identifiers, ?) OR instr(properties, 'gpu')");
        const bool mayBeDivided = sql::bound(ofMachines, resultFormatKey).executeStep();
        for (const StoredReports& reports : mayBeDivided ? listBuilds(m_database) : std::vector<StoredReports>())
            (*m_lanesAt)[reports.front().build.generatedAt] << reports.front().build.lane;
    }
    const QStringList& lanes = (*m_lanesAt)[buildTime];
    const auto isIt = [&](const QString& lane) {
        return lane.section('@', 0, 0) == notedLane || lane == notedLane.section('@', 0, 0);
    };
    const auto found = std::ranges::find_if(lanes, isIt);
    return lanes.contains(notedLane) || found == lanes.end() ? notedLane : *found;
}

StoredReports listReports(SQLite::Database& database, const QString& lane, Timestamp time) {
    SQLite::Statement query(database, selectReports + "WHERE lane = ? AND generated_at = ? ORDER BY revision");
    return readReports(sql::bound(query, lane, time));
}

StoredReports listResultReports(SQLite::Database& database, const QString& lane) {
    SQLite::Statement query(database, selectReports + "WHERE lane = ? AND file_digest IS NOT NULL ORDER BY id");
    return readReports(sql::bound(query, lane));
}

void loadParts(SQLite::Database& database, const StoredReports& reports, BuildParts& parts) {
    ResultLoader loader(database);
    for (const BuildPart& report : reports)
        parts.add(loader.withRows(report));
}

void loadBuilds(SQLite::Database& database, History& history, const History& earlier, std::optional<int> mostOfALane) {
    history.matrixDigest = digestOfMatrices(database);
    const auto& renames = history.annotations.renames;
    const bool mayShare = history.matrixDigest == earlier.matrixDigest && renames == earlier.annotations.renames;
    QHash<QString, const Build*> known;
    for (const Build* build : mayShare ? earlier.allBuilds() : BuildList())
        known.insert(build->digest, build);

    const std::vector<StoredReports> stored = listBuilds(database);
    QHash<QString, int> leftInLane;
    for (const StoredReports& reports : stored)
        ++leftInLane[reports.front().build.lane];
    std::optional<ResultLoader> loader;
    QList<Build> builds;
    for (const StoredReports& reports : stored) {
        const Build& newest = reports.back().build;
        if (mostOfALane && leftInLane[newest.lane]-- > *mostOfALane && newest.lane != localLane)
            continue;
        const QString digest = digestOfReports(reports);
        if (const Build* same = known.value(digest); same != nullptr && same->id == newest.id &&
                                                     same->lane == newest.lane &&
                                                     (reports.size() > 1 || same->source == newest.source)) {
            builds << *same;
            continue;
        }
        if (!loader)
            loader.emplace(database, MatrixIndex(database));
        BuildParts parts;
        for (const BuildPart& report : reports)
            parts.add(loader->withRows(report));
        Build& build = builds.emplace_back(parts.joined());
        build.digest = digest;
        if (renames.contains(build.project))
            renameCells(build, renames[build.project]);
    }
    history.metrics = arrangeBuilds(builds, now());
    history.isPartial = builds.size() < std::ssize(stored);
    history.builds = mayShare && std::ranges::equal(builds, earlier.builds, isSameRevision) ? earlier.builds : builds;
}

} // namespace nightjar

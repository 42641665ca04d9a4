#include "models/ingest/result_import.h"

#include "models/core/secrets.h"
#include "models/core/wording.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_splitter.h"
#include "models/readers/results/report_writer.h"
#include "models/store/build_parts.h"

#include <QBuffer>
#include <QCryptographicHash>
#include <QDir>
#include <QRegularExpression>

#include <algorithm>

namespace nightjar {
namespace {

QByteArray fileBeside(const QString& path, const QString& relativePath) {
    constexpr qint64 largestBytes = 16 << 20;
    QFile file(QFileInfo(path).dir().filePath(relativePath));
    const bool isReadable = QFileInfo(file).isFile() && file.size() <= largestBytes && file.open(QIODevice::ReadOnly);
    return isReadable ? file.readAll() : QByteArray();
}

[[noreturn]] void askForColumns(const UnassignedTable& table, ImportReport& report) {
    report.unassigned.push_back(table);
    const auto firstWith = [&](ColumnUse use) {
        const auto found = std::ranges::find(table.suggestion, use, &ColumnAssignment::use);
        return found != table.suggestion.end() ? found->header : "HEADER";
    };
    throw InputError(table.cause + ". Assign each in the window, or as in --column '" +
                     firstWith(ColumnUse::Parameter) + "=parameter' --column '" + firstWith(ColumnUse::Value) +
                     "=value:UNIT'");
}

/// The reader gets assignments only for what it takes for a table, since with them it would take a log for one too.
std::optional<ResultFile> readWithColumns(ResultInput input, FileImport& imported) {
    const std::vector<ColumnAssignment>& assigned = imported.options.columns;
    std::optional<UnassignedTable> table;
    try {
        if (auto file = readResultFile(input); !file || assigned.empty() || file->format != "csv")
            return file;
    } catch (const AmbiguousColumns& ambiguous) {
        table = {input.path, ambiguous.message(), ambiguous.suggestion, ambiguous.firstRows};
    } catch (const InputError&) {
        if (assigned.empty())
            throw;
    }
    SQLite::Database& database = imported.writer.database();
    input.columns = table ? rememberedColumns(database, *table) : assigned;
    for (const ColumnAssignment& column : table ? assigned : std::vector<ColumnAssignment>()) {
        const auto isSame = [&](const ColumnAssignment& other) {
            return other.header.compare(column.header, Qt::CaseInsensitive) == 0;
        };
        std::erase_if(input.columns, isSame);
        input.columns.push_back(column);
    }
    try {
        auto file = readResultFile(input);
        if (table && !assigned.empty())
            rememberColumns(database, *table, input.columns);
        return file;
    } catch (const InputError& error) {
        const auto* ambiguous = dynamic_cast<const AmbiguousColumns*>(&error);
        if (ambiguous != nullptr)
            askForColumns({input.path, error.message(), ambiguous->suggestion, ambiguous->firstRows}, imported.report);
        // A wrong assignment must not be the last word.
        if (table)
            askForColumns({input.path, error.message(), table->suggestion, table->firstRows}, imported.report);
        throw;
    }
}

/// For JSON that a tool printed among other lines. Nothing unless that makes it a result file.
std::optional<ResultFile> readAmongLogLines(ResultInput input) {
    QByteArray documents;
    QBuffer buffer(&input.bytes);
    buffer.open(QIODevice::ReadOnly);
    JsonSplitter splitter(buffer);
    qint64 lines = 0;
    bool skippedJson = false;
    splitter.skipLogLines([&](const JsonPiece& line) {
        ++lines;
        skippedJson = skippedJson || line.text.find("\":") != std::string::npos;
    });
    try {
        while (const auto piece = splitter.next())
            documents.append(piece->text).append('\n');
        buffer.close();
        input.bytes = documents;
        auto file = lines > 0 && !skippedJson && !documents.isEmpty() ? readResultFile(input) : std::nullopt;
        if (file)
            file->warnings << "skipped " + counted(lines, "line") + " of other text";
        return file;
    } catch (const InputError&) {
        return std::nullopt; // its places would not be those of the file
    }
}

/// The last, as in "2026-12-01/gemm.json" or "nccl_20261201.log".
QDate dateIn(const QString& name) {
    static const QRegularExpression date(R"((?<![[:alnum:]])(20\d\d)([-_./]?)(\d\d)\2(\d\d)(?![\da-fA-F]))");
    QDate last;
    for (const auto& match : date.globalMatch(name)) {
        const QDate found(match.captured(1).toInt(), match.captured(3).toInt(), match.captured(4).toInt());
        last = found.isValid() ? found : last;
    }
    return last;
}

void dateRun(FoundRun& found, const ResultRun& run, const Stream& stream, const FileImport& imported) {
    const ResultOptions& options = imported.options;
    // A commit with a time names a run, whose tools each have a clock of their own.
    const bool isNamed =
        !found.isOfHistory && !options.commit.isEmpty() && mayBeSameCommit(options.commit, found.commit);
    if (options.time && (!run.time || isNamed)) {
        found.time = *options.time;
        found.dating = Dating::Option;
    } else if (run.time) {
        found.time = *run.time;
    } else {
        // Copying a file changes its time, and not its name.
        const QDate named = dateIn(stream.path.mid(imported.rootLength));
        const bool isOlder = named.isValid() && named < utcDate(stream.modified);
        found.dateInName = named.toString(Qt::ISODate);
        found.time = isOlder ? parseTimestamp(found.dateInName).value_or(stream.modified) : stream.modified;
        found.dating = isOlder ? Dating::Name : Dating::Modification;
    }
}

bool hasOnlyVerdictsAndCounts(const Build& build) {
    return std::ranges::all_of(build.results, [](const Result& row) {
        return std::ranges::all_of(row.measurements.metrics(),
                                   [](const Metric* metric) { return !metric->isContinuous(); });
    });
}

/// Whole histories of different projects must not meet in one lane.
QString defaultLaneOf(const ResultFile& file) {
    const QString repository = file.runs.front().build.commit.repository.section('/', -1).toLower();
    return file.format == "github-action-benchmark" && !repository.isEmpty() && repository != localLane ? repository
                                                                                                        : "results";
}

QStringList overruledOptions(const FoundRun& found, const Build& build, const ResultOptions& options) {
    QStringList own;
    if (!mayBeSameCommit(options.commit, found.commit))
        own << "commit (" + build.commit.shortId() + ')';
    if (options.time && found.time != *options.time)
        own << "time (" + minuteText(found.time) + ')';
    for (const PropertyChange& change : propertyChanges(options.properties, build.properties))
        own << change.key + " (" + change.after + ')';
    return own;
}

FoundRun foundRunOf(ResultRun run, const ResultFile& file, const QString& lane, const Stream& stream,
                    FileImport& imported) {
    const ResultOptions& options = imported.options;
    Build& build = run.build;
    build.lane = lane;
    build.identifiers.insert(resultFormatKey, file.format);
    if (options.commit.startsWith(build.commit.id) || build.commit.id.isEmpty())
        build.commit.id = options.commit;
    if (!run.machine.isEmpty() && run.machine != build.properties.value("gpu"))
        build.identifiers.insert(machineKeyPrefix + file.format, run.machine);

    FoundRun found{.path = stream.path,
                   .source = stream.source,
                   .lane = lane,
                   .format = file.format,
                   .commit = build.commit.id,
                   .machine = machineOf(build),
                   .isOfHistory = file.runs.size() > 1,
                   .mayRecur = hasOnlyVerdictsAndCounts(build)};
    // The user's name for the machine joins what the tools would keep apart.
    if (options.properties.contains("machine") && !found.machine.contains("machine"))
        found.machine.insert("machine", options.properties.value("machine"));
    dateRun(found, run, stream, imported);
    if (!found.isOfHistory) {
        found.keys = keysOf(build);
        if (const QStringList own = overruledOptions(found, build, options); !own.isEmpty())
            imported.report.warnings.push_back({stream.path, "it keeps its own " + own.join(" and ")});
    }
    build.generatedAt = found.statesTime() ? found.time : Timestamp();
    const QByteArray text = QByteArray::fromStdString(reportOf(build).dump());
    QCryptographicHash hash(QCryptographicHash::Sha256);
    hash.addData(text);
    hash.addData(optionsText({.repository = options.repository, .properties = options.properties}));
    found.digest = hash.result().toHex();
    found.report = qCompress(text, 1);
    return found;
}

} // namespace

ResultOptions checkedOptions(ResultOptions options) {
    static const QRegularExpression plainLane(QRegularExpression::anchoredPattern("([a-z0-9][a-z0-9._-]{0,63})?"));
    options.lane = options.lane.trimmed().toLower();
    if (!plainLane.match(options.lane).hasMatch())
        throw InputError("'" + options.lane +
                         "' is no name for a lane; use up to 64 letters, digits, dots, dashes and underscores");
    options.commit = options.commit.trimmed().toLower();
    if (!options.commit.isEmpty() && !isCommitId(options.commit))
        throw InputError("'" + options.commit + "' is no commit; give its hash, as 'git rev-parse HEAD' prints it");
    // It is not quoted, since it may hold a token.
    if (const QString given = std::exchange(options.repository, webAddressOf(options.repository));
        !given.isEmpty() && options.repository.isEmpty())
        throw InputError("the repository must be a web or ssh address, such as https://github.com/acme/kernels");
    for (auto [key, value] : options.properties.asKeyValueRange())
        value = isSecretName(key) && couldBeSecret(value) ? hiddenMark : withoutSecrets(value);
    options.format = options.format.trimmed().toLower();
    if (!options.format.isEmpty() && !resultFormatNames().contains(options.format))
        throw InputError("there is no format '" + options.format + "'; there are " + resultFormatNames().join(", "));
    return options;
}

Properties propertiesOf(const QStringList& assignments) {
    Properties properties;
    for (const QString& assignment : assignments) {
        const QString key = assignment.section('=', 0, 0).trimmed().toLower();
        const QString value = assignment.section('=', 1).trimmed();
        if (key.isEmpty() || value.isEmpty())
            throw InputError("--set takes KEY=VALUE, such as gpu=H100");
        if (QStringList{"project", "lane", "commit", "time", "repository"}.contains(key))
            throw InputError("the " + key + " is no property; use --" + key);
        properties.insert(key, value);
    }
    return properties;
}

std::vector<ColumnAssignment> columnsOf(const QStringList& assignments) {
    std::vector<ColumnAssignment> columns;
    for (const QString& assignment : assignments) {
        QStringList words = assignment.section('=', -1).split(':');
        const auto use = fromName<ColumnUse>(words.takeFirst());
        const auto direction = words.isEmpty() ? std::nullopt : fromName<Direction>(words.last());
        if (direction)
            words.removeLast();
        if (!assignment.contains('=') || !use || words.size() > 1) {
            const auto& uses = EnumNames<ColumnUse>::names;
            throw InputError("'" + assignment +
                             "' assigns no column; write HEADER=USE or HEADER=value:UNIT:lower|higher. "
                             "The uses are " +
                             QStringList(uses.begin(), uses.end()).join(", "));
        }
        columns.push_back({assignment.section('=', 0, -2).trimmed(), *use, words.value(0).trimmed(), direction});
    }
    return columns;
}

bool importResultFile(const Stream& stream, const QByteArray& bytes, FileImport& imported) {
    ResultInput input{bytes, stream.path, imported.options.format};
    if (QFileInfo(stream.source).isAbsolute())
        input.sibling = [&](const QString& relativePath) { return fileBeside(stream.source, relativePath); };
    std::optional<ResultFile> file;
    try {
        file = readWithColumns(input, imported);
    } catch (const InputError&) {
        file = readAmongLogLines(input);
        if (!file)
            throw;
    }
    if (!file)
        file = readAmongLogLines(input);
    if (!file)
        return false;
    for (const QString& warning : std::as_const(file->warnings))
        imported.report.warnings.push_back({stream.path, warning});
    const QString lane = imported.options.lane.isEmpty() ? defaultLaneOf(*file) : imported.options.lane;
    for (ResultRun& run : file->runs) {
        imported.runs.push_back(foundRunOf(std::move(run), *file, lane, stream, imported));
        imported.onProgress();
    }
    return true;
}

bool supplyWhatIsLacking(Json& report, const ResultOptions& options) {
    if (options == ResultOptions())
        return false;
    const Json before = report.value("build", Json());
    const bool takesTime = options.time && report.value("generated_at", Json()).is_null();
    if (takesTime)
        report["generated_at"] = isoText(*options.time);
    Json header{{"generated_at", report.value("generated_at", Json())}, {"build", before}, {"entries", Json::array()}};
    const Build stated = readNightlyReport(header).build;
    const auto supply = [&](const QString& key, const QString& value, bool isLacking) {
        if (isLacking && !value.isEmpty())
            report["build"][key.toStdString()] = value;
    };
    supply("lane", options.lane,
           stated.lane == gateLane && (before.is_null() || before.value("lane", Json()).is_null()));
    supply("head_sha", options.commit, stated.commit.id.isEmpty());
    supply("repository", options.repository, stated.commit.repository.isEmpty());
    for (const auto& [key, value] : options.properties.asKeyValueRange())
        supply(key, value, !stated.properties.contains(key) && !stated.identifiers.contains(key));
    return takesTime || report.value("build", Json()) != before;
}

QString expectedFormatsText() {
    return "Expected a nightly report, a parity artifact, or results in one of these formats: " +
           resultFormatNames().join(", ");
}

} // namespace nightjar

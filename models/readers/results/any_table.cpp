// A table of a team's own making, long or wide: what its columns hold, and its rows as results.

#include "models/core/secrets.h"
#include "models/core/wording.h"
#include "models/readers/results/csv_table.h"
#include "models/readers/results/formats.h"

#include <QRegularExpression>
#include <QSet>

#include <algorithm>

namespace nightjar {
namespace {

/// "Batch size" and "batch-size" are both "batch_size", so that a header keeps its meaning however it is typed.
QString headerKey(const QString& header) {
    static const QRegularExpression between(R"([\s-]+)");
    return header.normalized(QString::NormalizationForm_KC).replace(between, "_").toLower();
}

bool isOneOf(const QString& key, const char* words) {
    thread_local QHash<const char*, QRegularExpression> patterns;
    auto pattern = patterns.find(words);
    if (pattern == patterns.end())
        pattern = patterns.insert(words, QRegularExpression(QRegularExpression::anchoredPattern(QLatin1String(words))));
    return pattern->match(key).hasMatch();
}

std::optional<Verdict> verdictInWord(const QString& field) {
    const QString word = headerKey(field);
    if (isOneOf(word, "pass(ed)?|ok|success(ful)?|succeeded"))
        return Verdict::Pass;
    if (isOneOf(word, "fail.*|error.*|crash(ed)?|oom|out_of_memory|time(d_?)?out|hang|abort(ed)?"))
        return Verdict::Fail;
    if (isOneOf(word, "skip(ped)?|not_?run|disabled|unsupported|xfail(ed)?|cancell?ed"))
        return Verdict::Skip;
    return isOneOf(word, "record(ed)?|done|completed?") ? std::optional(Verdict::Record) : std::nullopt;
}

/// A column such as "Correct?" answers with yes or no.
bool asksIfPassed(const QString& key) {
    return isOneOf(key, R"((is_|test_|results?_|outputs?_)?(correct|valid|pass(ed)?|ok|success(ful)?|verified)\??)");
}

std::optional<Verdict> verdictInAnswer(const QString& field) {
    const QString word = headerKey(field);
    if (isOneOf(word, "y(es)?|true|1"))
        return Verdict::Pass;
    return isOneOf(word, "no?|false|0") ? Verdict::Fail : verdictInWord(field);
}

enum class Content { Nothing, WholeNumbers, Numbers, Dates, Verdicts, Text };

/// What most of the fields hold, so that one slip is reported and does not change the column's use.
Content contentOf(const CsvTable& table, qsizetype column) {
    static const QRegularExpression whole(R"(^[-+]?\d+([.,]0+)?$)");
    constexpr std::size_t rowsTried = 1000;
    QMap<Content, int> counts;
    for (const CsvRow& row : std::span(table.rows).first(std::min(table.rows.size(), rowsTried))) {
        const QString field = row[column];
        if (!isBlank(field))
            ++counts[whole.match(field).hasMatch() ? Content::WholeNumbers
                     : looksLikeNumber(field)      ? Content::Numbers
                     : looksLikeDate(field)        ? Content::Dates
                     : verdictInWord(field)        ? Content::Verdicts
                                                   : Content::Text];
    }
    const int numbers = counts[Content::WholeNumbers] + counts[Content::Numbers];
    if (numbers > 0 && numbers >= counts[Content::Text] + counts[Content::Dates])
        return counts[Content::Numbers] > 0 ? Content::Numbers : Content::WholeNumbers;
    const auto most = std::ranges::max_element(counts);
    return *most > 0 ? most.key() : Content::Nothing;
}

bool namesMachine(const QString& key) {
    return isOneOf(key, "machine|host(_?name)?|node|runner");
}

/// The use that a header has whatever stands below it.
std::optional<ColumnUse> useOfHeader(const QString& key) {
    using enum ColumnUse;
    if (isOneOf(key,
                "name|(benchmark|bench|test|test_?case|case|kernel|cell|workload|model|op|operator|operation|function|"
                "scenario|suite|command)(_?name)?"))
        return Name;
    if (isOneOf(key, "metric(_?name)?|measure"))
        return Metric;
    if (isOneOf(key, "(metric_)?value|measurement"))
        return Value;
    if (isOneOf(key, "(time_|metric_)?units?"))
        return Unit;
    if (isOneOf(key,
                "(run_|test_|start_)?(date|day|night|time_?stamp|date_?time)|(created|started|generated)_at|test_time"))
        return Time;
    if (namesCommit(key))
        return Commit;
    if (isSecretName(key) ||
        isOneOf(
            key,
            "|env|unnamed.*|index|id|notes?|remarks?|comments?|description|extra|range|(error_)?message|reason|author|"
            "user|branch|(.*_)?by|owner|tester|engineer|who|.*_(notes?|comments?|remarks?)|"
            "pid|direction|better|(.*_)?(url|link)|(run|job|build|pipeline)(_?(id|number))?|rep(eat|etition)?s?|"
            "iter(ation)?s?|trials?|samples?|rounds?|(.*_)?(std|stdd?ev|sd|stderr|variance|cv)(_.*)?"))
        return Ignore;
    return std::nullopt;
}

/// Nothing for whole numbers under a header that says nothing: they may be sizes as well as counts.
std::optional<ColumnUse> useOfColumn(const QString& header, Content content, bool isLong) {
    using enum ColumnUse;
    const QString key = headerKey(splitOffUnit(header).name);
    if (const auto use = useOfHeader(key))
        return use;
    const bool isNumeric = content == Content::Numbers || content == Content::WholeNumbers;
    const bool namesHardware = isOneOf(key, "gpu|cpu") || namesMachine(key);
    if (namesHardware ? !isNumeric : !stackProperty(key).isEmpty() || key == "version")
        return Property;
    if (content == Content::Dates || (headerKey(header) == "time" && isLong))
        return Time;
    if (isOneOf(key, "verdict|status|outcome") || (content == Content::Verdicts && isOneOf(key, "result|state")))
        return Verdict;
    if (content == Content::Nothing)
        return Ignore;
    if (asksIfPassed(key) && (content == Content::Text || content == Content::Verdicts))
        return Verdict;
    if (content != Content::Text && (key.endsWith("size") || splitOffUnit(header).unit.isEmpty()) &&
        isOneOf(key, "[bdhkmn]|(.*_)?(size|len|length|dim|batch|threads|gpus|ranks|nodes|heads|layers|concurrency)|"
                     "(n|num)_.*|bs|[tpde]p|seq_?len|batchsize|seed|lr") &&
        !isOneOf(key, ".*(peak|mem|binary|file|code|error|fail).*"))
        return Parameter;
    if (namedMetric(header).role == Role::Setup)
        return Parameter;
    if (content == Content::Text)
        return !isLong && namedMetric(header).role == Role::Timing && !namedMetric(header).unit.isEmpty() ? Value
                                                                                                          : Parameter;
    if (content != Content::WholeNumbers || namedMetric(key).direction != Direction::None ||
        namedMetric(header).isNoisy())
        return Value;
    return isLong ? std::optional(Parameter) : std::nullopt;
}

bool hasUse(const std::vector<ColumnAssignment>& columns, ColumnUse use) {
    return std::ranges::find(columns, use, &ColumnAssignment::use) != columns.end();
}

/// Whether it has a column called "value", so that the other columns say what the value is of.
bool isLongTable(const CsvTable& table) {
    return std::ranges::any_of(table.header, [](const QString& header) {
        return useOfHeader(headerKey(splitOffUnit(header).name)) == ColumnUse::Value;
    });
}

/// Why the columns cannot be used as they are. Empty if they can.
QString doubtAbout(const std::vector<ColumnAssignment>& columns, const QStringList& unclear, bool isAssigned) {
    if (!hasUse(columns, ColumnUse::Value) && !hasUse(columns, ColumnUse::Verdict))
        return "no column holds numbers or verdicts";
    if (!unclear.isEmpty())
        return "the header does not say whether " + listedBriefly(unclear) +
               (unclear.size() == 1 ? " is a parameter or a result" : " are parameters or results");
    if (isAssigned ||
        std::ranges::any_of(std::array{ColumnUse::Name, ColumnUse::Metric, ColumnUse::Time, ColumnUse::Commit},
                            [&](ColumnUse use) { return hasUse(columns, use); }))
        return {};
    QStringList unknown;
    for (const ColumnAssignment& column : columns) {
        if (column.use == ColumnUse::Value && namedMetric(column.header).direction == Direction::None)
            unknown << '\'' + column.header + '\'';
    }
    return unknown.isEmpty() ? QString()
                             : "no column names the benchmark, and the header does not say what is measured under " +
                                   listedBriefly(unknown);
}

/// Whether a column of text keeps changing from run to run of one benchmark, without ever telling two rows of a run
/// apart. As a parameter, it would cut each history into pieces.
bool driftsOverRuns(const CsvTable& table, const std::vector<ColumnAssignment>& columns, std::size_t suspect) {
    using enum ColumnUse;
    constexpr int fewestChanges = 3;
    if (!hasUse(columns, Time) && !hasUse(columns, Commit))
        return false;
    QHash<QString, QString> ofRow;
    QHash<QString, std::pair<QString, int>> lastAndChanges;
    bool drifts = false;
    for (const CsvRow& row : table.rows) {
        QString series;
        QString run;
        for (qsizetype index = 0; const ColumnAssignment& column : columns) {
            const QString field = row[index++] + '\n';
            if (column.use == Time || column.use == Commit)
                run += field;
            else if (&column != &columns[suspect] &&
                     (column.use == Name || column.use == Metric || column.use == Parameter))
                series += field;
        }
        const QString value = row[static_cast<qsizetype>(suspect)];
        if (*ofRow.insert(run + series, ofRow.value(run + series, value)) != value)
            return false;
        auto& [last, changes] = lastAndChanges[series];
        drifts = drifts || (std::exchange(last, value) != value && ++changes > fewestChanges);
    }
    return drifts;
}

std::vector<ColumnAssignment> assignColumns(const CsvTable& table, const std::vector<ColumnAssignment>& byUser) {
    const bool isLong = isLongTable(table);
    std::vector<ColumnAssignment> columns;
    std::vector<std::size_t> open;
    std::vector<std::size_t> guessedFromText;
    bool isAssigned = false;
    for (qsizetype index = 0; index < table.header.size(); ++index) {
        const QString& header = table.header[index];
        const auto given = std::ranges::find(byUser, headerKey(header),
                                             [](const ColumnAssignment& one) { return headerKey(one.header); });
        if (given != byUser.end()) {
            columns.push_back({header, given->use, given->unit, given->direction});
            isAssigned = true;
            continue;
        }
        // Parameters stand before results, so whole numbers after a result are one too.
        const Content content = contentOf(table, index);
        const auto use = useOfColumn(header, content, isLong);
        if (use == ColumnUse::Parameter && content == Content::Text)
            guessedFromText.push_back(columns.size());
        if (!use && !hasUse(columns, ColumnUse::Value))
            open.push_back(columns.size());
        columns.push_back(
            {header, use.value_or(hasUse(columns, ColumnUse::Value) ? ColumnUse::Value : ColumnUse::Parameter)});
    }
    if (!open.empty() && !hasUse(columns, ColumnUse::Value)) {
        columns[open.back()].use = ColumnUse::Value;
        open.pop_back();
    }
    QStringList unclear;
    for (const std::size_t index : open)
        unclear << '\'' + columns[index].header + '\'';
    QString doubt = doubtAbout(columns, unclear, isAssigned);
    for (const std::size_t index : guessedFromText) {
        if (doubt.isEmpty() && driftsOverRuns(table, columns, index))
            doubt =
                '\'' + columns[index].header + "' changes from run to run, so it may be a parameter or only a remark";
    }
    if (doubt.isEmpty())
        return columns;
    std::vector<QStringList> firstRows;
    for (const CsvRow& row : std::span(table.rows).first(std::min<std::size_t>(table.rows.size(), 10)))
        firstRows.push_back(row.fields);
    throw AmbiguousColumns("the columns are ambiguous: " + doubt, columns, firstRows);
}

class TableReader {
public:
    TableReader(const CsvTable& table, Reading& reading)
        : m_table(table), m_reading(reading), m_columns(assignColumns(table, reading.input.columns)) {
        for (ColumnAssignment& column : m_columns) {
            const auto [name, unit] = splitOffUnit(column.header.normalized(QString::NormalizationForm_KC));
            column.unit = column.unit.isEmpty() ? unit : column.unit;
            m_ofUse[column.use] << m_keys.size();
            m_keys << headerKey(name);
        }
        m_directionColumn = std::max(m_keys.indexOf(u"direction"), m_keys.indexOf(u"better"));
        m_names = m_keys;
        QSet<QString> names;
        for (const qsizetype column : m_ofUse.value(ColumnUse::Value)) {
            if (m_keys.count(m_keys[column]) > 1)
                m_names[column] += " (" + m_columns[static_cast<std::size_t>(column)].unit + ')';
            if (m_keys[column].isEmpty() || names.contains(m_names[column]))
                throw InputError(QString("column %1 needs a header of its own").arg(column + 1));
            names << m_names[column];
        }
        // So that moving a column does not rename the cells.
        std::ranges::stable_sort(m_ofUse[ColumnUse::Parameter], {}, [&](qsizetype column) { return m_keys[column]; });
    }

    void read() {
        std::vector<std::pair<std::optional<Timestamp>, const CsvRow*>> rows;
        rows.reserve(m_table.rows.size());
        for (const CsvRow& row : m_table.rows)
            rows.emplace_back(timeOf(row), &row);
        const auto isDated = [](const auto& row) { return row.first.has_value(); };
        if (const auto undated = std::ranges::find_if_not(rows, isDated);
            undated != rows.end() && std::ranges::any_of(rows, isDated))
            m_table.fail(*undated->second, first(ColumnUse::Time), "is empty, though other rows have a time");
        std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first; });
        for (const auto& [time, row] : rows)
            readRow(*row, time);
    }

private:
    /// -1 if there is none.
    qsizetype first(ColumnUse use) const { return m_ofUse.value(use).value(0, -1); }

    std::optional<Timestamp> timeOf(const CsvRow& row) const {
        static const QRegularExpression clock(R"(^\d\d?:\d\d)");
        const QList<qsizetype> columns = m_ofUse.value(ColumnUse::Time);
        if (columns.isEmpty())
            return std::nullopt;
        if (!clock.match(row[columns.value(1, -1)]).hasMatch())
            return m_table.timeAt(row, columns[0]);
        CsvRow joined = row;
        joined.fields[columns[0]] += ' ' + row[columns[1]];
        return m_table.timeAt(joined, columns[0]);
    }

    QString cellNameOf(const CsvRow& row) const {
        QStringList parts;
        for (const qsizetype column : m_ofUse.value(ColumnUse::Name))
            parts << row[column];
        parts.removeAll(QString());
        if (parts.isEmpty() && m_ofUse.contains(ColumnUse::Name))
            m_table.fail(row, first(ColumnUse::Name), "is no name");
        QString name = parts.isEmpty() ? m_nameOfFile : parts.join('/');
        for (const qsizetype column : m_ofUse.value(ColumnUse::Parameter)) {
            // Triton prints 4096.000000, and a spreadsheet 4,096.
            const auto number = m_table.numberAt(row, column);
            const QString value = number && number->unit.isEmpty() ? exactText(number->value) : row[column];
            name += parameterText(m_keys[column], isBlank(value) ? QString() : value);
        }
        return name;
    }

    RunOrigin originOf(const CsvRow& row) const {
        RunOrigin origin{row[first(ColumnUse::Commit)].toLower()};
        for (const qsizetype column : m_ofUse.value(ColumnUse::Property)) {
            const QString known = stackProperty(m_keys[column]);
            if (namesMachine(m_keys[column]))
                origin.machine = m_keys[column] == "machine" ? row[column] : lastingHostName(row[column]);
            else if (!isBlank(row[column]))
                origin.properties.insert(known.isEmpty() ? m_keys[column] : known, row[column]);
        }
        return origin;
    }

    const Metric& cachedMetricOf(const CsvRow& row, qsizetype column, const QString& unitInField) {
        QStringList key{m_names[column], unitInField, row[first(ColumnUse::Metric)], row[first(ColumnUse::Unit)],
                        row[m_directionColumn]};
        const bool isSole = !m_ofUse.contains(ColumnUse::Metric) && useOfHeader(m_keys[column]) == ColumnUse::Value;
        const QString cell =
            isSole ? row[m_ofUse.value(ColumnUse::Name).value(m_ofUse.value(ColumnUse::Name).size() - 1, -1)]
                   : QString();
        const Metric*& metric = m_metrics[key << cell];
        if (metric == nullptr)
            metric = &metricOf(row, column, cell, unitInField);
        return *metric;
    }

    const Metric& metricOf(const CsvRow& row, qsizetype column, const QString& cell, const QString& unitInField) const {
        const ColumnAssignment& assigned = m_columns[static_cast<std::size_t>(column)];
        const bool isAlone = m_ofUse.value(ColumnUse::Value).size() == 1;
        const bool isUnnamed = useOfHeader(m_keys[column]) == ColumnUse::Value;
        const QString ofRow = row[first(ColumnUse::Metric)];
        const QString name = ofRow.isEmpty()        ? m_names[column]
                             : isAlone || isUnnamed ? ofRow
                                                    : ofRow + ' ' + m_names[column];
        QString unit = assigned.unit.isEmpty() ? unitInField : assigned.unit;
        // One unit beside several values is that of the times, or of those that name none.
        if (const Metric& alone = namedMetric(name);
            unit.isEmpty() && (isAlone || isUnnamed || (alone.unit.isEmpty() && alone.role != Role::Rate)))
            unit = row[first(ColumnUse::Unit)];
        Metric metric = isUnnamed && ofRow.isEmpty() ? soleMetric(cell, unit) : namedMetric(name, unit);
        const QString better = row[m_directionColumn];
        if (const auto direction =
                assigned.direction ? assigned.direction : fromName<Direction>(headerKey(better).section('_', 0, 0))) {
            metric.direction = *direction;
            metric.role = metric.describesRun() ? Role::Unknown : metric.role;
            metric.isGuessed = false;
        }
        return intern(metric);
    }

    void readRow(const CsvRow& row, std::optional<Timestamp> time) {
        const QString name = cellNameOf(row);
        CellBuilder& cell =
            m_reading.runAround(time, originOf(row), name + '\n' + row[first(ColumnUse::Metric)]).cell(name);
        if (const QString word = row[first(ColumnUse::Verdict)]; !isBlank(word)) {
            const QString& question = m_keys[first(ColumnUse::Verdict)];
            const auto verdict = asksIfPassed(question) ? verdictInAnswer(word) : verdictInWord(word);
            if (!verdict)
                m_table.fail(row, first(ColumnUse::Verdict), "is not pass, fail or skip");
            cell.judge(*verdict, word.startsWith(nameOf(*verdict), Qt::CaseInsensitive) || verdict == Verdict::Pass
                                     ? QString()
                                 : asksIfPassed(question) ? question + ' ' + word
                                                          : word);
            if (verdict == Verdict::Skip || verdict == Verdict::Fail)
                return;
        } else {
            cell.judge(Verdict::Skip); // until it has a value
        }
        for (const qsizetype column : m_ofUse.value(ColumnUse::Value)) {
            if (const auto number = m_table.numberAt(row, column))
                cell.add(cachedMetricOf(row, column, number->unit), number->value);
            else if (const auto verdict = verdictInWord(row[column]))
                cell.judge(*verdict, m_keys[column] + ": " + row[column]);
            else if (!isBlank(row[column]))
                m_table.fail(row, column, "is not a number");
        }
    }

    const CsvTable& m_table;
    Reading& m_reading;
    std::vector<ColumnAssignment> m_columns;
    QMap<ColumnUse, QList<qsizetype>> m_ofUse;
    qsizetype m_directionColumn = -1;
    QStringList m_keys;
    QStringList m_names; ///< of the metrics in the columns of values
    QHash<QStringList, const Metric*> m_metrics;
    QString m_nameOfFile = m_reading.lastingFileName().isEmpty() ? "results" : m_reading.lastingFileName();
};

bool readAnyTable(const QByteArray& text, Reading& reading) {
    static const QRegularExpression tableFile(R"(\.[ct]sv(\.\w{2,3})?$)", QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression markup(R"(^\s*([{<]|\[\s*[{\["\]]))");
    const ResultInput& input = reading.input;
    const bool isMeant = !input.format.isEmpty() || !input.columns.empty() || tableFile.match(input.path).hasMatch();
    const QByteArray head = text.left(1 << 14);
    if ((!isMeant && head.contains('\0')) || markup.match(QString::fromUtf8(head)).hasMatch())
        return false;
    // Logs and prose have commas too, so other files must show a name, a value, and rows that fit.
    if (!isMeant) {
        const auto start = CsvTable::parse(head.size() < text.size() ? head.left(head.lastIndexOf('\n')) : head);
        const auto names = [](const QString& header) {
            return useOfHeader(headerKey(header)) == ColumnUse::Name || headerKey(header) == "metric";
        };
        if (!start || start->rows.empty() || std::ranges::none_of(start->header, names) ||
            start->rows.front().fields.size() != start->header.size() ||
            std::ranges::none_of(start->rows.front().fields, looksLikeNumber))
            return false;
    }
    const auto table = CsvTable::parse(text);
    if (!table && !text.trimmed().isEmpty())
        throw InputError("the table has no header of two or more columns, such as name,value,unit");
    if (!table)
        return false;
    table->checkRows(reading);
    if (!table->rows.empty())
        TableReader(*table, reading).read();
    return true;
}

} // namespace

const TextFormat anyTableFormat{readAnyTable};

} // namespace nightjar

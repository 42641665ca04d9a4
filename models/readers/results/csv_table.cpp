#include "models/readers/results/csv_table.h"

#include "models/core/wording.h"
#include "models/readers/limits.h"
#include "models/readers/results/run_builder.h"

#include <QLocale>
#include <QRegularExpression>
#include <QScopeGuard>

#include <csv.h>

#include <algorithm>
#include <cmath>

namespace nightjar {
namespace {

struct SplitText {
    std::vector<CsvRow> rows; ///< those that hold anything
    CsvRow open{1, {}};
    qint64 line = 1;
    qsizetype fields = 0;
    bool endsInQuotes = false;
};

SplitText splitFields(QByteArrayView text, char separator, std::size_t mostRows) {
    const auto onField = [](void* bytes, std::size_t size, void* state) {
        auto& split = *static_cast<SplitText*>(state);
        if (split.open.fields.size() <= limits::tableColumns)
            split.open.fields
                << QString::fromUtf8(static_cast<const char*>(bytes), static_cast<qsizetype>(size)).simplified();
        ++split.fields;
    };
    const auto onRow = [](int, void* state) {
        auto& split = *static_cast<SplitText*>(state);
        CsvRow row = std::exchange(split.open, {split.line + 1, {}});
        if (std::ranges::any_of(row.fields, [](const QString& field) { return !field.isEmpty(); }))
            split.rows.push_back(std::move(row));
    };
    csv_parser parser{};
    csv_init(&parser, 0);
    const auto release = qScopeGuard([&] { csv_free(&parser); });
    csv_set_delim(&parser, static_cast<unsigned char>(separator));
    csv_set_blk_size(&parser, 1 << 16);

    // A line at a time, since the library does not count them.
    SplitText split;
    const char lineEnd = text.contains('\n') ? '\n' : '\r';
    for (; !text.isEmpty() && split.rows.size() < mostRows; ++split.line) {
        const qsizetype end = text.indexOf(lineEnd);
        const qsizetype size = end < 0 ? text.size() : end + 1;
        if (split.open.fields.isEmpty() && !split.endsInQuotes)
            split.open.line = split.line;
        const std::size_t rowsBefore = split.rows.size();
        csv_parse(&parser, text.data(), static_cast<std::size_t>(size), onField, onRow, &split);
        split.endsInQuotes = split.rows.size() == rowsBefore && parser.quoted != 0;
        text = text.sliced(size);
        if (split.fields > limits::tableFields)
            throw InputError("the table has more fields than the limit of 10 million");
    }
    csv_set_opts(&parser, CSV_STRICT_FINI | CSV_STRICT);
    split.endsInQuotes = csv_fini(&parser, onField, onRow, &split) != 0;
    return split;
}

qsizetype filledFields(const CsvRow& row) {
    return row.fields.size() - row.fields.count(QString());
}

/// The row with the most words, of those above the data. A title has fewer, even if a spreadsheet padded it.
std::optional<std::size_t> headerPlace(const std::vector<CsvRow>& rows) {
    static const QRegularExpression usual("^(name|benchmark|test|kernel|model|metric|value|unit|time|date|commit)$",
                                          QRegularExpression::CaseInsensitiveOption);
    constexpr std::size_t mostRowsAbove = 30;
    std::optional<std::size_t> best;
    qsizetype bestScore = 0;
    for (std::size_t place = 0; place < std::min(rows.size(), mostRowsAbove); ++place) {
        const QStringList& fields = rows[place].fields;
        const qsizetype filled = filledFields(rows[place]);
        const bool hasData = std::ranges::any_of(
            fields, [](const QString& field) { return looksLikeNumber(field) || looksLikeDate(field); });
        const qsizetype known = fields.filter(usual).size();
        if (hasData && best && filled >= filledFields(rows[*best]))
            break;
        if (filled >= 2 && (!hasData || (known > 0 && filled > 2)) && filled + known > bestScore) {
            best = place;
            bestScore = filled + known;
        }
    }
    return best;
}

/// The one under which most rows are as wide as a header.
std::optional<char> separatorOf(QByteArrayView text) {
    constexpr std::size_t rowsTried = 60;
    text = text.first(std::min<qsizetype>(text.size(), 1 << 20));
    std::optional<char> best;
    std::pair<qsizetype, qsizetype> bestFit{-1, 0};
    for (const char separator : {'\t', ';', ',', '|'}) {
        if (!text.contains(separator))
            continue;
        const std::vector<CsvRow> rows = splitFields(text, separator, rowsTried).rows;
        const auto header = headerPlace(rows);
        if (!header)
            continue;
        const qsizetype width = rows[*header].fields.size();
        const auto fits = [&](const CsvRow& row) { return row.fields.size() == width; };
        const std::pair<qsizetype, qsizetype> fit(
            std::count_if(rows.begin() + static_cast<qsizetype>(*header), rows.end(), fits), width);
        if (fit > bestFit) {
            best = separator;
            bestFit = fit;
        }
    }
    return best;
}

struct NumberParts {
    QString digits; ///< with its sign, its points and commas, and its exponent
    QString unit;
};

std::optional<NumberParts> numberParts(const QString& field) {
    static const QRegularExpression number(
        R"(^([-+−]?(?:(?:\d{1,3}(?:[ '’\x{a0}\x{202f}]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d*)?|\d{1,3}(?:,\d{2,3})+(?:\.\d+)?|)"
        R"(\d{1,3}(?:\.\d{3}){2,}|\d{1,3}(?:\.\d{3})+,\d+|[.,]\d+)(?:e[-+]?\d+)?|nan|inf|infinity))[ \x{a0}]?([%a-zµμ][\w/µμ]{0,12})?$)",
        QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression grouping(R"([ '’\x{a0}\x{202f}])");
    const auto match = number.match(field);
    const QString unit = match.captured(2);
    if (!match.hasMatch() || !(unit.isEmpty() || unit == "%" || unit == "x" || isKnownUnit(unit)))
        return std::nullopt;
    return NumberParts{match.captured(1).remove(grouping).replace(u'−', '-').toLower().replace("infinity", "inf"),
                       unit};
}

/// Null if there is none, or if the one mark could also stand between thousands.
QChar certainDecimalMark(const QString& digits) {
    static const QRegularExpression eitherWay(R"(^[-+]?[1-9]\d{0,2}[.,]\d{3}$)");
    const qsizetype points = digits.count('.');
    const qsizetype commas = digits.count(',');
    if (points + commas == 0 || eitherWay.match(digits).hasMatch())
        return {};
    if (points > 1 || commas > 1)
        return points > 1 ? u',' : u'.';
    return digits.lastIndexOf('.') > digits.lastIndexOf(',') ? u'.' : u',';
}

struct DateParts {
    int year = 0;
    int first = 0; ///< the month, unless `isOrderOpen`
    int second = 0;
    bool isOrderOpen = false;
    QString clock{};
};

int monthNamed(const QString& word) {
    for (int month = 1; month <= 12; ++month) {
        if (QLocale::c().monthName(month).startsWith(word, Qt::CaseInsensitive))
            return month;
    }
    return 0;
}

std::optional<DateParts> dateParts(const QString& field) {
    static const QRegularExpression date(
        R"(^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/. ]) ?(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?)"
        R"([-/., ] ?(\d{1,4})(?:(?:,? +|T|_)(\d\d?:\d\d.*))?$)",
        QRegularExpression::CaseInsensitiveOption);
    const auto match = date.match(field);
    if (!match.hasMatch())
        return std::nullopt;
    const auto part = [&](int group) {
        return match.captured(group).front().isDigit() ? match.captured(group).toInt()
                                                       : monthNamed(match.captured(group));
    };
    const auto isWord = [&](int group) { return match.captured(group).front().isLetter(); };
    const QString clock = match.captured(5);
    if (part(1) == 0 || part(3) == 0)
        return std::nullopt;
    if (!isWord(1) && match.capturedLength(1) == 4)
        return DateParts{part(1), part(3), part(4), false, clock};
    // 7.2.10 is a version.
    const bool isDotted = match.captured(2) == ".";
    if (match.capturedLength(4) != 4 && (match.capturedLength(4) != 2 || (isDotted && match.capturedLength(3) < 2)))
        return std::nullopt;
    const int year = part(4) < 100 ? 2000 + part(4) : part(4);
    if (isWord(3) || (isDotted && !isWord(1)))
        return DateParts{year, part(3), part(1), false, clock};
    return DateParts{year, part(1), part(3), !isWord(1), clock};
}

/// "3:05 PM" becomes "15:05".
QString clockOf24Hours(const QString& clock) {
    static const QRegularExpression parts(R"(^(\d+)([\d:.,]+)[ \x{202f}]?(?:([ap])m)?(.*))",
                                          QRegularExpression::CaseInsensitiveOption);
    const auto match = parts.match(clock);
    const QString half = match.captured(3).toLower();
    const int hour =
        half.isEmpty() ? match.captured(1).toInt() : match.captured(1).toInt() % 12 + (half == "p" ? 12 : 0);
    return QString::number(hour).rightJustified(2, '0') + match.captured(2) + match.captured(4);
}

} // namespace

bool isBlank(const QString& field) {
    static const QStringList words{"", "-", "--", "–", "—", "n/a", "#n/a", "na", "null", "none"};
    return field.size() <= 4 && words.contains(field, Qt::CaseInsensitive);
}

bool looksLikeNumber(const QString& field) {
    return numberParts(field).has_value();
}

bool looksLikeDate(const QString& field) {
    return field.size() >= 6 && (dateParts(field) || (!looksLikeNumber(field) && parseTimestamp(field)));
}

std::optional<CsvTable> CsvTable::parse(const QByteArray& text) {
    const auto separator = separatorOf(text);
    if (!separator)
        return std::nullopt;
    SplitText split = splitFields(text, *separator, std::numeric_limits<std::size_t>::max());
    const auto place = headerPlace(split.rows);
    if (!place)
        return std::nullopt;
    CsvTable table;
    table.m_separator = *separator;
    table.m_openQuoteLine = split.endsInQuotes ? split.open.line : 0;
    table.header = split.rows[*place].fields;
    if (table.header.size() > limits::tableColumns)
        throw InputError(QString("the table has more columns than the limit of %1").arg(limits::tableColumns));
    for (CsvRow& row : std::span(split.rows).subspan(*place + 1)) {
        if (row.fields.first().startsWith("# ") || (row.fields.size() == 1 && !looksLikeNumber(row[0])))
            table.m_noteLines.push_back(row.line);
        else if (row.fields != table.header)
            table.rows.push_back(std::move(row));
    }
    if (std::ssize(table.rows) * table.header.size() > limits::tableFields)
        throw InputError("the table has more fields than the limit of 10 million");
    table.takeOutUnitsAndTotals();
    // The first column's name may stand behind the mark of a comment.
    if (table.header.first().startsWith('#'))
        table.header.first() = table.header.first().mid(1).trimmed();
    table.learnSpellings();
    return table;
}

void CsvTable::takeOutUnitsAndTotals() {
    static const QRegularExpression brackets(R"([()\[\]])");
    static const QRegularExpression total("^((grand )?totals?|sum|average|mean|geomean):?$",
                                          QRegularExpression::CaseInsensitiveOption);
    if (rows.size() > 1 && rows.front()[0].isEmpty() && std::ranges::none_of(rows.front().fields, looksLikeNumber) &&
        !std::ranges::any_of(rows.front().fields, looksLikeDate)) {
        QStringList units = rows.front().fields.mid(0, header.size());
        units.replaceInStrings(brackets, {});
        if (std::ranges::any_of(units, isKnownUnit)) {
            for (qsizetype column = 0; column < units.size(); ++column) {
                if (isKnownUnit(units[column]) && splitOffUnit(header[column]).unit.isEmpty() &&
                    looksLikeNumber(rows[1][column]))
                    header[column] += " (" + units[column] + ')';
            }
            rows.erase(rows.begin());
        }
    }
    // A benchmark may be called "sum" too, but then it has all that the row above it has.
    while (rows.size() > 1 && total.match(rows.back()[0]).hasMatch()) {
        const CsvRow& usual = rows.front();
        bool lacksText = looksLikeDate(usual[0]);
        for (qsizetype column = 1; column < header.size(); ++column)
            lacksText = lacksText ||
                        (rows.back()[column].isEmpty() && !isBlank(usual[column]) && !looksLikeNumber(usual[column]));
        if (!lacksText)
            break;
        m_noteLines.push_back(rows.back().line);
        rows.pop_back();
    }
}

void CsvTable::learnSpellings() {
    m_spellings.resize(static_cast<std::size_t>(header.size()));
    for (qsizetype column = 0; column < header.size(); ++column) {
        if (!stackProperty(header[column]).isEmpty())
            continue;
        Spelling& spelling = m_spellings[static_cast<std::size_t>(column)];
        for (const CsvRow& row : rows) {
            if (const auto number = numberParts(row[column])) {
                const QChar mark = certainDecimalMark(number->digits);
                spelling.hasDecimalPoint |= mark == '.';
                spelling.hasDecimalComma |= mark == ',';
            } else if (const auto date = dateParts(row[column]); date && date->isOrderOpen) {
                spelling.hasDayFirst |= date->first > 12;
                spelling.hasMonthFirst |= date->second > 12;
            }
        }
        m_ofAllColumns.hasDecimalPoint |= spelling.hasDecimalPoint;
        m_ofAllColumns.hasDecimalComma |= spelling.hasDecimalComma;
    }
}

void CsvTable::checkRows(Reading& reading) const {
    if (m_openQuoteLine > 0)
        throw InputError(QString("line %1: a quote is never closed; the file may be cut short").arg(m_openQuoteLine));
    for (const CsvRow& row : rows) {
        if (!row.fields.mid(header.size()).join(QString()).isEmpty())
            throw InputError(QString("line %1 has %2 fields, and the header %3; a field that holds '%4' needs quotes")
                                 .arg(row.line)
                                 .arg(row.fields.size())
                                 .arg(header.size())
                                 .arg(m_separator));
    }
    for (const qint64 line : m_noteLines)
        reading.warn(QString("line %1 is no row of the table, and is left out").arg(line));
}

/// Null if the table does not show it.
QChar CsvTable::decimalMark(qsizetype column) const {
    for (const Spelling& spelling : {m_spellings[static_cast<std::size_t>(column)], m_ofAllColumns}) {
        if (spelling.hasDecimalPoint != spelling.hasDecimalComma)
            return spelling.hasDecimalPoint ? u'.' : u',';
    }
    return {};
}

std::optional<CsvNumber> CsvTable::numberAt(const CsvRow& row, qsizetype column) const {
    auto number = numberParts(row[column]);
    if (!number)
        return std::nullopt;
    QChar mark = certainDecimalMark(number->digits);
    if (mark.isNull())
        mark = decimalMark(column);
    // Spreadsheets separate with semicolons just where the comma is the decimal mark.
    if (mark.isNull() && number->digits.contains(',') && m_separator != ';')
        fail(row, column,
             "may have a decimal comma or a comma between thousands; write it with a point, or without the comma");
    if (mark.isNull())
        mark = number->digits.contains(',') ? u',' : u'.';
    bool isNumber = false;
    const double value =
        number->digits.remove(mark == '.' ? u',' : u'.').replace(',', '.').replace("-nan", "nan").toDouble(&isNumber);
    return isNumber ? std::optional(CsvNumber{value, number->unit}) : std::nullopt;
}

std::optional<Timestamp> CsvTable::timeAt(const CsvRow& row, qsizetype column) const {
    const QString field = row[column];
    if (isBlank(field))
        return std::nullopt;
    static const QRegularExpression compact(R"(^(\d{8})[-_](\d{6})$)");
    std::optional<Timestamp> time = parseTimestamp(QString(field).replace(compact, "\\1T\\2"));
    if (auto date = time ? std::nullopt : dateParts(field)) {
        const Spelling& spelling = m_spellings[static_cast<std::size_t>(column)];
        if (date->isOrderOpen && spelling.hasDayFirst == spelling.hasMonthFirst && date->first != date->second)
            fail(row, column, "may have the day or the month first; write dates as 2026-08-26");
        if (date->isOrderOpen && spelling.hasDayFirst)
            std::swap(date->first, date->second);
        const QString day = QDate(date->year, date->first, date->second).toString(Qt::ISODate);
        time = parseTimestamp(date->clock.isEmpty() ? day : day + 'T' + clockOf24Hours(date->clock));
    } else if (const auto number = time ? std::nullopt : numberAt(row, column)) {
        // A spreadsheet counts days from 1900.
        constexpr double daysUntil1970 = 25569;
        const bool countsDays = number->value > 36526 && number->value < 73051;
        time = timeSinceEpoch(countsDays ? std::round((number->value - daysUntil1970) * 86400) : number->value);
    }
    if (!time)
        fail(row, column, "is not a date such as 2026-08-26 or 2026-08-26 16:02");
    return time;
}

void CsvTable::fail(const CsvRow& row, qsizetype column, const QString& cause) const {
    throw InputError(QString("line %1: %2 '%3' %4")
                         .arg(QString::number(row.line), abridged(header.value(column)), abridged(row[column]), cause));
}

} // namespace nightjar

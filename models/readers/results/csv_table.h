#pragma once

#include "models/core/timestamp.h"

#include <QStringList>

#include <optional>
#include <vector>

// A table as people and spreadsheets save it: its separator, its header, and how it spells numbers and dates.
namespace nightjar {

class Reading;

struct CsvRow {
    qint64 line = 0;
    QStringList fields; ///< trimmed, and on one line

    /// Empty if there is no such column.
    QString operator[](qsizetype column) const { return fields.value(column); }
};

struct CsvNumber {
    double value = 0;
    QString unit{}; ///< if the field has one, as in "1.5 ms"
};

/// Empty, or a word for nothing such as "n/a".
bool isBlank(const QString& field);
/// In any spelling, even an ambiguous one.
bool looksLikeNumber(const QString& field);
bool looksLikeDate(const QString& field);

class CsvTable {
public:
    /// Nothing if the text has no header of at least two columns. Throws InputError past a limit.
    static std::optional<CsvTable> parse(const QByteArray& text);

    /// Throws InputError if a row does not fit the header or the file is cut short, and warns of lines left out.
    void checkRows(Reading& reading) const;
    /// Nothing if it is no number. Throws InputError if it could be two, as "1,234" can.
    std::optional<CsvNumber> numberAt(const CsvRow& row, qsizetype column) const;
    /// Nothing if it is blank. Throws InputError if it is no time, or could be two, as "01/02/2026" can.
    std::optional<Timestamp> timeAt(const CsvRow& row, qsizetype column) const;
    /// Throws "line 3: latency 'fast' <cause>".
    [[noreturn]] void fail(const CsvRow& row, qsizetype column, const QString& cause) const;

    QStringList header;
    std::vector<CsvRow> rows; ///< without empty rows, notes, and repeats of the header

private:
    /// What a column's fields that can only be read in one way show.
    struct Spelling {
        bool hasDecimalPoint = false;
        bool hasDecimalComma = false;
        bool hasDayFirst = false;
        bool hasMonthFirst = false;
    };

    /// A row of units below the header joins it, and totals at the end are left out.
    void takeOutUnitsAndTotals();
    void learnSpellings();
    QChar decimalMark(qsizetype column) const;

    char m_separator = ',';
    std::vector<Spelling> m_spellings;
    Spelling m_ofAllColumns;
    std::vector<qint64> m_noteLines;
    qint64 m_openQuoteLine = 0;
};

} // namespace nightjar

#pragma once

#include "models/report/subject.h"

#include <QByteArray>
#include <QStringList>

#include <optional>
#include <vector>

namespace nightjar {

/// A field that knows whether it is a number, because only text is guarded against being run as a formula.
class CsvField {
public:
    CsvField(const QString& text);
    CsvField(const char* text) : CsvField(QString(text)) {}
    CsvField(std::optional<double> number);

    const QString& encoded() const { return m_encoded; }

private:
    QString m_encoded;
};

/// RFC 4180, in UTF-8.
class CsvWriter {
public:
    void addRow(const std::vector<CsvField>& fields);
    QByteArray bytes() const { return m_text.toUtf8(); }

private:
    QString m_text;
};

/// Puts an apostrophe before text that a spreadsheet would take for a formula.
QString spreadsheetText(const QString& text);

/// A row for each metric of each cell, with numbers in full.
QByteArray subjectCsv(const Analysis& analysis, const Subject& subject);

/// A row for each point of each cell's series.
QByteArray seriesCsv(const History& history, const BuildList& builds, const QStringList& cells, const QString& metric);

} // namespace nightjar

#include "models/summary/csv.h"

#include <QLocale>
#include <QRegularExpression>

namespace nightjar {

QString spreadsheetText(const QString& text) {
    static const QRegularExpression formula(R"(^(?:[\t\r]|\s*[=+@-]))");
    return formula.match(text).hasMatch() ? '\'' + text : text;
}

CsvField::CsvField(const QString& text) : m_encoded(spreadsheetText(text)) {
    static const QRegularExpression needsQuotes(R"([",;\t\r\n])");
    if (m_encoded.contains(needsQuotes))
        m_encoded = '"' + m_encoded.replace('"', "\"\"") + '"';
}

CsvField::CsvField(std::optional<double> number)
    : m_encoded(number ? QString::number(*number, 'f', QLocale::FloatingPointShortest) : QString()) {}

void CsvWriter::addRow(const std::vector<CsvField>& fields) {
    QStringList encoded;
    for (const CsvField& field : fields)
        encoded << field.encoded();
    m_text += encoded.join(',') + "\r\n";
}

} // namespace nightjar

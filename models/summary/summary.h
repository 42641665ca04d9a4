#pragma once

#include "models/summary/subject.h"
#include "models/summary/summary_context.h"

// Any subject in any format.
namespace nightjar {

enum class SummaryFormat { Markdown, Html, Csv, JsonText, JUnit };
template <>
struct EnumNames<SummaryFormat> {
    static constexpr std::array names{"md", "html", "csv", "json", "junit"};
};

QString extensionOf(SummaryFormat format);

doc::Document summaryDocument(const SummaryContext& context, const Subject& subject);

/// HTML holds its charts. Markdown cannot, so here it has none.
QByteArray renderSummary(const SummaryContext& context, const Subject& subject, SummaryFormat format);

/// The same, except that Markdown gets its charts as PNG files beside it. Returns the paths written, the summary's
/// first. Throws nightjar::Error.
QStringList saveSummary(const SummaryContext& context, const Subject& subject, SummaryFormat format,
                        const QString& path);

} // namespace nightjar

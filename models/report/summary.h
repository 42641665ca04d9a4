#pragma once

#include "models/report/document.h"
#include "models/report/subject.h"

#include <QString>
#include <QUrl>

#include <functional>

class QIODevice;

// Any subject in any format. Summaries are passed on to others, so they name nobody's home folder.

namespace nightjar {

/// Replaces the file only once all of it is written. Throws EnvironmentError, or InputError rather than replace a
/// database.
void writeFile(const QString& path, const std::function<void(QIODevice&)>& write);
void writeFile(const QString& path, const QByteArray& content);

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

/// GitHub's form for a new issue, filled in. Nothing is sent until the user submits it there.
struct IssueDraft {
    QUrl url;
    QString body;
    bool bodyIsInUrl = false; ///< otherwise it was too long, and the user must paste it
};

/// `repository` is "owner/name". Throws InputError if it is not.
IssueDraft draftIssue(const QString& repository, const doc::Document& summary);

/// "owner/name", if the subject's builds name a repository on GitHub.
QString gitHubRepositoryOf(const Subject& subject);

} // namespace nightjar

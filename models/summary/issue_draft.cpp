#include "models/summary/issue_draft.h"

#include "models/domain/error.h"
#include "models/summary/markdown.h"

#include <QRegularExpression>

namespace nightjar {

IssueDraft draftIssue(const QString& repository, const doc::Document& summary) {
    // GitHub refuses addresses past about 8 KB, and signing in wraps the address in another, encoded once more.
    constexpr qsizetype longestUrl = 6000;
    constexpr qsizetype longestTitle = 250;
    static const QRegularExpression ownerAndName(QRegularExpression::anchoredPattern(R"([\w-]+/[\w-][\w.-]*)"));
    if (!ownerAndName.match(repository).hasMatch())
        throw InputError("'" + repository + "' is no GitHub repository; write it as owner/name");

    const QString body = toMarkdown(summary);
    const QString title = doc::singleLine(summary.titleText()).left(longestTitle).replace('@', "@\u200B");
    const QByteArray form = "https://github.com/" + repository.toLatin1() +
                            "/issues/new?title=" + QUrl::toPercentEncoding(title) + "&body=";
    const QByteArray whole = form + QUrl::toPercentEncoding(body);
    const bool fits = whole.size() <= longestUrl;
    const QByteArray request = QUrl::toPercentEncoding("The summary is on your clipboard: paste it over this line.");
    return {QUrl::fromEncoded(fits ? whole : form + request), body, fits};
}

} // namespace nightjar

#include "models/readers/look_alikes.h"

#include "models/readers/json/json.h"

#include <QRegularExpression>

namespace nightjar {

QString describeUnreadDocument(const Json& document) {
    const auto has = [&](const char* key) { return document.contains(key); };
    if (has("latest") && has("schema_version"))
        return "a status digest (status.json), which has no rows; import data.json instead";
    if (has("rows") && has("survey"))
        return "the sanitizer history, not the nightly's";
    for (const char* key : {"kind", "scope"}) {
        if (has(key) && document.at(key).is_string())
            return QString("an artifact of %1 \"%2\", which Nightjar does not read")
                .arg(key, document.at(key).get<QString>().left(80));
    }
    return R"(JSON, but neither a nightly report (with "generated_at" and "entries") nor in another known format)";
}

QString describeUnreadText(const QString& head) {
    static const QRegularExpression page(R"(^\s*<(!doctype|html|head|body|\?xml|!--))",
                                         QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression title(R"(<title[^>]*>([^<]{1,100})<)", QRegularExpression::CaseInsensitiveOption);
    if (page.match(head).hasMatch()) {
        const QString named = title.match(head).captured(1).simplified();
        return "an HTML or XML page" + (named.isEmpty() ? QString() : " titled '" + named + "'") +
               ", such as an error or a sign-in page, and no report";
    }
    if (head.startsWith("SQLite format 3"))
        return "a database; open it with --db or File > Open Database";
    if (head.startsWith("version https://git-lfs"))
        return "a Git LFS pointer; fetch the file itself with 'git lfs pull'";
    return head.trimmed().isEmpty() ? "the file is empty" : "not JSON, and in no other known format";
}

bool beginsLikeReport(QByteArrayView head) {
    const QByteArray text = head.toByteArray().replace('\0', "");
    return text.contains("\"generated_at\"") || text.contains("\"entries\"") ||
           text.contains("_distributed_logprob_parity\"") || text.contains("\"nightjar_kernel_check\"");
}

} // namespace nightjar

#include "models/experiments/bisection/checkout_paths.h"

#include <QDir>
#include <QRegularExpression>

namespace nightjar {
namespace {

/// The beginning of a path, which may turn out to be the checkout or a folder in it.
struct PathPrefix {
    qsizetype start = 0;
    qsizetype end = 0;
    bool isLiteral = false;
};

/// For each start, the shortest first. `paths` gains what each means.
std::vector<PathPrefix> pathPrefixesIn(const QString& text, const QStringList& tops, QStringList& paths) {
    static const QRegularExpression head(R"((?<![\w./-])(?:(~|"\$HOME"|"\$\{HOME\}"|\$HOME\b|\$\{HOME\})|(?=/)))");
    static const QRegularExpression part(R"(\G(?:/| (?![/~$]))(?:\\ |[^\s/'";:|&<>)])*)");
    static const QRegularExpression goesOn(R"(^[\w.-])");
    constexpr int mostParts = 24;
    std::vector<PathPrefix> prefixes;
    for (const QRegularExpressionMatch& match : head.globalMatch(text)) {
        const qsizetype start = match.capturedStart();
        for (const QString& top : tops) {
            if (!top.isEmpty() && text.mid(start, top.size()) == top &&
                !text.mid(start + top.size(), 1).contains(goesOn)) {
                prefixes.push_back({start, start + top.size(), true});
                paths << tops.first();
            }
        }
        QString path = match.capturedLength() > 0 ? "~" : "";
        qsizetype end = match.capturedEnd();
        for (int parts = 0; parts < mostParts && (parts > 0 || text.mid(end, 1) == "/"); ++parts) {
            const QRegularExpressionMatch next = part.match(text, end);
            if (!next.hasMatch())
                break;
            path += next.captured().replace("\\ ", " ");
            end = next.capturedEnd();
            prefixes.push_back({start, end});
            paths << path;
        }
    }
    return prefixes;
}

QStringList resolvedHere(const QStringList& paths) {
    QStringList resolved;
    for (const QString& path : paths)
        resolved << QFileInfo(path.startsWith('~') ? QDir::homePath() + path.mid(1) : path).canonicalFilePath();
    return resolved;
}

QString withRelativePaths(const QString& text, const ProjectCommand& command) {
    static const QRegularExpression changesFolder(R"((^|[\s;&|(])(cd|pushd)\s.*[;&|\n])",
                                                  QRegularExpression::DotMatchesEverythingOption);
    const QDir folder(QDir::cleanPath(command.repository + '/' + command.folder));
    QString result;
    qsizetype done = 0;
    for (const CheckoutPath& found : pathsIntoCheckout(text, {command.repository}, resolvedHere)) {
        const QString relative = folder.relativeFilePath(command.repository + found.path);
        result += text.mid(done, found.start - done);
        if (text.left(found.start).contains(changesFolder))
            result += "$(git rev-parse --show-toplevel)" + found.path;
        else if (relative.isEmpty() || relative == ".")
            result += '.';
        else
            result += (relative.startsWith("..") ? "" : "./") + relative;
        done = found.end;
    }
    return result + text.mid(done);
}

} // namespace

std::vector<CheckoutPath> pathsIntoCheckout(const QString& text, const QStringList& tops, const PathResolver& resolve) {
    static const QRegularExpression rest(R"(\G/[^\s'";:|&<>)]*)");
    QStringList paths{tops.first()};
    const std::vector<PathPrefix> prefixes = pathPrefixesIn(text, tops, paths);
    if (prefixes.empty())
        return {};
    const QStringList resolved = resolve(paths);
    const QString top = resolved.value(0);
    std::vector<CheckoutPath> found;
    for (qsizetype index = 0; const PathPrefix& prefix : prefixes) {
        const QString place = resolved.value(++index);
        const bool leadsIn = prefix.isLiteral || (!top.isEmpty() && (place + '/').startsWith(top + '/'));
        if (!leadsIn || (!found.empty() && prefix.start < found.back().end))
            continue;
        const QString below = rest.match(text, prefix.end).captured();
        found.push_back({prefix.start, prefix.end + below.size(),
                         (prefix.isLiteral ? QString() : place.mid(top.size())) + below, prefix.isLiteral});
    }
    return found;
}

ProjectCommand forAnyClone(ProjectCommand command) {
    if (command.repository.isEmpty())
        return command;
    for (QString& word : command.words)
        word = withRelativePaths(word, command);
    command.setup = withRelativePaths(command.setup, command);
    command.output = withRelativePaths(command.output, command);
    return command;
}

} // namespace nightjar

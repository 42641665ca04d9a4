#include "models/store/source_secrets.h"

#include "models/core/error.h"
#include "models/core/secrets.h"
#include "models/store/source_store.h"

#include <QDir>
#include <QRegularExpression>
#include <QSettings>
#include <QUuid>

namespace nightjar {
namespace {

QString secretsFilePath() {
    return QFileInfo(QSettings().fileName()).dir().filePath("secrets.conf");
}

/// A server may call its token anything. Nothing is lost by hiding too much here, so any long value counts as one.
QString urlWithMarks(const QString& url) {
    static const QRegularExpression start("[?#]");
    static const QRegularExpression item("(?<=[?&#])([^=&#]*=)?([^&#]*)");
    static const QRegularExpression ofContent("^(ref|sha|commit|rev|revision|branch|tag|path|file|name|lane)=$");
    constexpr qsizetype shortestToken = 12;
    const qsizetype query = url.contains(start) ? url.indexOf(start) : url.size();
    QString shown = withoutSecrets(url.left(query));
    qsizetype done = query;
    for (const QRegularExpressionMatch& match : item.globalMatch(url, query)) {
        const QString alone = '?' + match.captured();
        if (withoutSecrets(alone) != alone || isSecretName(match.captured(1)) ||
            (match.capturedLength(2) >= shortestToken && !ofContent.match(match.captured(1)).hasMatch())) {
            shown += url.mid(done, match.capturedStart(2) - done) + hiddenMark;
            done = match.capturedEnd(2);
        }
    }
    return shown + url.mid(done);
}

/// The name that it is kept under, which is the same each time.
QString keepUrl(const QString& url) {
    QFile file(secretsFilePath());
    const auto failure = [&] {
        return EnvironmentError("cannot write " + file.fileName() +
                                ", which keeps a source's token out of the database");
    };
    QSettings kept(file.fileName(), QSettings::IniFormat);
    kept.beginGroup("urls");
    for (const QString& name : kept.childKeys()) {
        if (kept.value(name) == url)
            return name;
    }
    // QSettings keeps the permissions of a file that is there.
    constexpr QFile::Permissions ownerOnly = QFile::ReadOwner | QFile::WriteOwner;
    if (!QFileInfo(file).dir().mkpath(".") || !file.open(QIODevice::Append, ownerOnly) ||
        !file.setPermissions(ownerOnly))
        throw failure();
    QString name = QUuid::createUuid().toString(QUuid::Id128).left(8);
    kept.setValue(name, url);
    kept.sync();
    if (kept.status() != QSettings::NoError) {
        kept.remove(name);
        throw failure();
    }
    return name;
}

} // namespace

QString keepSecretsOf(const QString& location) {
    QString shown = isUrl(location) ? urlWithMarks(location) : location;
    return shown == location ? shown : shown.replace(hiddenMark, "[hidden-" + keepUrl(location) + ']');
}

QString wholeLocation(const QString& stored) {
    static const QRegularExpression mark(R"(\[hidden-([0-9a-f]{8})\])");
    const QRegularExpressionMatch match = mark.match(stored);
    if (!match.hasMatch())
        return stored;
    return QSettings(secretsFilePath(), QSettings::IniFormat).value("urls/" + match.captured(1), stored).toString();
}

} // namespace nightjar

#include "models/ingest/team/triage_exchange.h"

#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/ingest/sources.h"
#include "models/readers/limits.h"
#include "models/store/team/own_records.h"
#include "models/store/team/record_store.h"

#include <QCryptographicHash>
#include <QDir>
#include <QRegularExpression>
#include <QSaveFile>
#include <QSettings>

namespace nightjar {
namespace {

constexpr const char* triageExtension = ".nightjar-triage.json";

QString ownNameInFiles() {
    static const QRegularExpression others("[^a-z0-9_]+");
    constexpr qsizetype longest = 40;
    const QString name = ownName().toLower().replace(others, " ").simplified().replace(' ', '-').left(longest);
    return name.isEmpty() ? QString("team") : name;
}

QString tagOf(const QString& text) {
    return QCryptographicHash::hash(text.toUtf8(), QCryptographicHash::Sha256).toHex().left(12);
}

/// The choice is in the user's settings, so that neither a copy of the database nor an edit of it writes anywhere.
QString sharingGroup(const QString& databasePath) {
    return "sharing/" + tagOf(QFileInfo(databasePath).canonicalFilePath());
}

QString sharingKey(const QString& databasePath, const Source& source) {
    return sharingGroup(databasePath) + '/' + tagOf(source.location);
}

/// After a backup was restored, our file may be the only place that still has our latest edits.
void recoverFromOwnFile(const QString& databasePath, const QByteArray& content) {
    std::vector<TeamRecord> records;
    try {
        records = readTriageFile(content.toStdString());
    } catch (const InputError&) {
        return; // writing it anew repairs it
    }
    mergeAndPlaceRecords(databasePath, records);
}

/// Gives the reason if it fails.
QString publishTo(const QString& databasePath, const QString& path) {
    // Others can write here, and a link would lead our writing to any file of ours.
    if (const QFileInfo info(path); info.isSymLink() || (info.exists() && !info.isFile()))
        return "cannot share your triage: " + info.fileName() + " is not a regular file";
    QByteArray content = exportTriage(databasePath);
    if (QFile existing(path); existing.open(QIODevice::ReadOnly) && existing.size() <= limits::documentBytes) {
        const QByteArray before = existing.readAll();
        // Writing would wake every colleague's window, and our own.
        if (before == content)
            return {};
        recoverFromOwnFile(databasePath, before);
        content = exportTriage(databasePath);
    }
    QSaveFile file(path);
    const bool isWritten = file.open(QIODevice::WriteOnly) && file.write(content) == content.size() && file.commit();
    return isWritten ? QString() : "cannot share your triage: " + file.errorString();
}

} // namespace

QByteArray exportTriage(const QString& databasePath) {
    return triageFileOf(loadTeamRecords(databasePath));
}

QString suggestedTriageName() {
    return ownNameInFiles() + triageExtension;
}

bool isTriageFile(const QString& path, const QString& head) {
    // A tool may have put the keys in another order.
    static const QRegularExpression beginning(
        QString(R"(^\s*\{\s*("%1"|"records"(?=[\s\S]*"made_at")[\s\S]*"action"))").arg(triageFileKey));
    return path.endsWith(triageExtension) || beginning.match(head).hasMatch();
}

void importTriage(const QString& text, StoreWriter& writer, ImportReport& report) {
    std::vector<TeamRecord> records;
    try {
        const std::string bytes = text.toStdString();
        if (std::ssize(bytes) > limits::documentBytes)
            throw InputError("larger than the limit of 256 MiB");
        records = readTriageFile(bytes);
    } catch (const InputError& error) {
        throw InputError("nothing was merged from this triage file: " + error.message());
    }
    const auto [added, undone] = mergeRecords(writer.database(), records);
    for (int i = 0; i < added; ++i)
        report.count(StoreEffect::Added, triageRecordNoun);
    report.revised += undone;
    report.unchanged += added + undone == 0 ? 1 : 0;
}

QString waitingRecordsText(const QString& databasePath) {
    const int waiting = countWaitingRecords(databasePath);
    return waiting == 0 ? QString()
                        : "Kept " + counted(waiting, triageRecordNoun) +
                              " for later: this database does not have the builds or findings yet.";
}

QString addSharedFolder(const QString& databasePath, const Source& source) {
    const QFileInfo folder(source.location);
    if (!folder.isDir())
        throw InputError("triage can be shared only in a folder that exists");
    if (!folder.isWritable())
        throw EnvironmentError(source.location +
                               ": you may not write to this folder, so triage cannot be shared in it");
    const Source added = addSource(databasePath, source);
    {
        QSettings settings;
        // Two people may have one login name, and one person two databases.
        const QString tag = tagOf(added.consent + sharingGroup(databasePath)).left(8);
        settings.setValue(sharingKey(databasePath, added), QString(ownNameInFiles() + '-' + tag + triageExtension));
    }
    const QString path = sharedFileOf(databasePath, added);
    if (const QString fault = publishTo(databasePath, path); !fault.isEmpty())
        throw EnvironmentError(added.location + ": " + fault);
    return path;
}

void stopSharing(const QString& databasePath, const Source& source) {
    QSettings().remove(sharingKey(databasePath, source));
}

QString sharedFileOf(const QString& databasePath, const Source& source) {
    const QString name = QSettings().value(sharingKey(databasePath, source)).toString();
    return name.isEmpty() || !isOwnSource(source) ? QString() : QDir(source.location).filePath(name);
}

bool sharesTriage(const QString& databasePath) {
    QSettings settings;
    settings.beginGroup(sharingGroup(databasePath));
    return !settings.childKeys().isEmpty();
}

std::vector<FileRemark> publishTriage(const QString& databasePath) {
    std::vector<FileRemark> faults;
    for (const Source& source : sharesTriage(databasePath) ? loadSources(databasePath) : std::vector<Source>()) {
        const QString path = sharedFileOf(databasePath, source);
        if (const QString fault = path.isEmpty() ? QString() : publishTo(databasePath, path); !fault.isEmpty())
            faults.push_back({source.location, fault});
    }
    return faults;
}

} // namespace nightjar

#include "models/ingest/input_files.h"

#include "models/core/artifact_date.h"
#include "models/core/error.h"
#include "models/readers/limits.h"
#include "models/store/source_store.h"

#include <QDateTime>
#include <QDir>
#include <QRegularExpression>
#include <QSet>
#include <QTemporaryFile>

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

namespace nightjar {
namespace {

bool isLinkLoop(const QString& path) {
    struct stat status{};
    return ::stat(QFile::encodeName(path), &status) != 0 && errno == ELOOP;
}

InputFile inputFileOf(const QFileInfo& info, bool namedDirectly, qsizetype rootLength) {
    return {info.filePath(),
            info.size(),
            namedDirectly,
            Timestamp(std::chrono::milliseconds(info.lastModified().toMSecsSinceEpoch())),
            {},
            rootLength};
}

InputFile spooled(const QString& path) {
    constexpr qint64 chunkBytes = 1 << 20;
    QFile stream(path);
    if (!(path == standardInputPath ? stream.open(stdin, QIODevice::ReadOnly) : stream.open(QIODevice::ReadOnly)))
        throw InputError("cannot open: " + stream.errorString());
    const auto copy = makeSpoolFile();
    for (QByteArray chunk = stream.read(chunkBytes); !chunk.isEmpty(); chunk = stream.read(chunkBytes))
        appendToSpool(*copy, chunk);
    return {path, copy->size(), true, now(), copy};
}

struct FolderWalk {
    ImportReport& report;
    const std::function<void(const QString&)>& onFolder;
    InputListing listing{};
    QSet<QString> visited{};
    QStringList above{};
    qsizetype rootLength = 0;

    void add(const QFileInfo& folder) {
        onFolder(folder.filePath());
        const QString real = folder.canonicalFilePath();
        const auto liesInIt = [&](const QString& open) {
            return (open + '/').startsWith(real.endsWith('/') ? real : real + '/');
        };
        if (std::ranges::any_of(above, liesInIt))
            return report.rejected.push_back({folder.filePath(), "a link loop: it leads back to " + real});
        if (visited.contains(real))
            return report.ignored.push_back({folder.filePath(), "this folder was already read"});
        visited.insert(real);
        if (!folder.isReadable())
            return report.rejected.push_back({folder.filePath(), "cannot list the folder: permission denied"});
        listing.folders << QDir::cleanPath(folder.absoluteFilePath());
        above << real;
        const auto kinds = QDir::AllEntries | QDir::System | QDir::Hidden | QDir::NoDotAndDotDot;
        for (const QFileInfo& entry : QDir(folder.filePath()).entryInfoList(kinds, QDir::Name)) {
            if (entry.fileName() == ".git")
                report.ignored.push_back({entry.filePath(), "git's own files"});
            else if (entry.isDir())
                add(entry);
            else if (entry.isFile())
                listing.files.push_back(inputFileOf(entry, false, rootLength));
            else if (isLinkLoop(entry.filePath()))
                report.rejected.push_back({entry.filePath(), "a link loop"});
            else
                report.ignored.push_back({entry.filePath(), "not a regular file"});
        }
        above.removeLast();
    }
};

} // namespace

QString InputFile::sourceName() const {
    if (path == standardInputPath)
        return "standard input";
    if (path.startsWith(":/"))
        return bundledSample;
    return isUrl(path) ? path : QDir::cleanPath(QFileInfo(path).absoluteFilePath());
}

bool isUnfinishedRankFile(const QString& path) {
    static const QRegularExpression name(R"((^|/)rank-\d+\.json\.partial$)");
    return name.match(path).hasMatch();
}

InputListing listInputFiles(const QStringList& paths, ImportReport& report,
                            const std::function<void(const QString&)>& onFolder) {
    FolderWalk walk{report, onFolder};
    for (const QString& path : paths) {
        const QFileInfo info(path);
        walk.rootLength = path.size();
        try {
            if (path != standardInputPath && !info.exists())
                throw InputError(isLinkLoop(path) ? "a link loop" : "no such file or folder");
            if (path == standardInputPath || (!info.isDir() && !info.isFile()))
                walk.listing.files.push_back(spooled(path));
            else if (info.isDir())
                walk.add(info);
            else
                walk.listing.files.push_back(inputFileOf(info, true, path.lastIndexOf('/') + 1));
        } catch (const InputError& error) {
            report.rejected.push_back({path, error.message()});
        }
    }
    return std::move(walk.listing);
}

std::shared_ptr<QFile> makeSpoolFile() {
    auto file = std::make_shared<QTemporaryFile>();
    if (!file->open())
        throw EnvironmentError("cannot make a temporary file in " + QDir::tempPath() + ": " + file->errorString());
    return file;
}

void appendToSpool(QFile& spool, const QByteArray& bytes) {
    if (spool.pos() + bytes.size() > limits::fileBytes)
        throw InputError(limits::fileTooLarge);
    if (spool.write(bytes) != bytes.size() || !spool.flush())
        throw EnvironmentError("cannot write a temporary file in " + QDir::tempPath() + ": " + spool.errorString());
}

} // namespace nightjar

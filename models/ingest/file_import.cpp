#include "models/ingest/file_import.h"

#include "models/core/secrets.h"
#include "models/ingest/json_import.h"
#include "models/ingest/result_import.h"
#include "models/ingest/team/triage_exchange.h"
#include "models/ingest/traces/trace_files.h"
#include "models/ingest/traces/trace_import.h"
#include "models/readers/aorta/baselines_file.h"
#include "models/readers/archives.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/readers/limits.h"
#include "models/readers/look_alikes.h"

#include <QBuffer>
#include <QStringDecoder>

namespace nightjar {
namespace {

constexpr qint64 longestTextFile = 16 << 20;

QString decodedText(const QByteArray& bytes) {
    return QStringDecoder(QStringConverter::encodingForData(bytes).value_or(QStringConverter::Utf8)).decode(bytes);
}

QString withPlainLineEnds(QString text) {
    return text.replace("\r\n", "\n").replace('\r', '\n');
}

QString wholeText(const Stream& stream) {
    const QByteArray bytes = stream.device.read(longestTextFile + 1);
    if (bytes.size() > longestTextFile)
        throw InputError("larger than the limit of 16 MiB for a text file");
    return decodedText(bytes);
}

void importBaselines(const Stream& stream, FileImport& imported) {
    const std::string text = withoutSecrets(withPlainLineEnds(wholeText(stream))).toStdString();
    readBaselines(text); // only to refuse a damaged one
    imported.report.count(
        imported.writer.addBaselines(documentInProject(imported.project, text, contentDigest(text), stream.source)),
        "baselines file");
}

void importChecksumList(const Stream& stream, FileImport& imported) {
    const auto text = checksumListAsJson(wholeText(stream).toUtf8());
    if (!text)
        throw NotAReport("a list of checksums with other lines in it");
    QByteArray bytes = QByteArray::fromStdString(*text);
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    importJson({buffer, stream.path, stream.source, stream.modified}, imported, false);
}

/// At most the limit of a document, and one chunk more.
QByteArray readUpToLimit(QIODevice& device) {
    constexpr qint64 chunkBytes = 1 << 16;
    QByteArray bytes;
    for (QByteArray chunk; bytes.size() <= limits::documentBytes && !(chunk = device.read(chunkBytes)).isEmpty();)
        bytes += chunk;
    return bytes;
}

/// Text whose beginning does not show it to be a report: a result file, or a log with a report somewhere in it.
void importOtherText(const Stream& stream, const QByteArray& headBytes, FileImport& imported) {
    QByteArray bytes = stream.bytes > limits::documentBytes ? QByteArray() : readUpToLimit(stream.device);
    if (std::max(stream.bytes, qint64{bytes.size()}) > limits::documentBytes) {
        const QString cause = "larger than the limit of 256 MiB for a result file or a log";
        if (mayBeResultFile(headBytes, {}))
            throw InputError(cause);
        throw NotAReport(cause);
    }
    const bool holdsReport = beginsLikeReport(bytes);
    const bool isReport = holdsReport && bytes.contains("\"generated_at\"") && bytes.contains("\"verdict\"");
    if ((!isReport || !imported.options.format.isEmpty()) && importResultFile(stream, bytes, imported))
        return;
    const QString head = decodedText(headBytes);
    const bool mayBeJson = head.trimmed().startsWith('{') || head.trimmed().startsWith('[');
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    try {
        importJson({buffer, stream.path, stream.source, stream.modified}, imported, holdsReport);
    } catch (const NotAReport& error) {
        if (bytes.trimmed().isEmpty() && stream.path.endsWith(".json", Qt::CaseInsensitive))
            throw InputError("the file is empty");
        throw NotAReport((mayBeJson ? error.message() : describeUnreadText(head)) +
                         (stream.namedDirectly ? ". " + expectedFormatsText() : QString()));
    }
}

void importDocuments(const Stream& stream, const QByteArray& headBytes, FileImport& imported) {
    if (imported.options.format.isEmpty() && mayBeTrace(headBytes, stream.path))
        return importTrace(stream, imported);
    const QString head = decodedText(headBytes);
    const QString start = head.trimmed();
    const bool mayBeJson = start.startsWith('{') || start.startsWith('[');
    if (stream.bytes > limits::fileBytes && (stream.namedDirectly || beginsLikeReport(headBytes)))
        throw InputError(limits::fileTooLarge);
    if (stream.bytes > limits::fileBytes)
        throw NotAReport(limits::fileTooLarge);
    if (headBytes.startsWith("\3757zXZ") || headBytes.startsWith("BZh") || headBytes.startsWith("\x28\xB5\x2F\xFD"))
        throw NotAReport("compressed with xz, bzip2 or zstd; only zip, tar and gzip are read, so unpack it into "
                         "'nightjar import -'");
    if (isTriageFile(stream.path, head))
        return importTriage(decodedText(readUpToLimit(stream.device)), imported.writer, imported.report);
    if (!imported.options.format.isEmpty())
        return importOtherText(stream, headBytes, imported);
    if (mayBeJson && (beginsLikeReport(headBytes) || stream.bytes > limits::documentBytes) &&
        !mayBeResultFile(headBytes, {}))
        return importJson(stream, imported, beginsLikeReport(headBytes));
    if (beginsLikeBaselines(withPlainLineEnds(head)))
        return importBaselines(stream, imported);
    if (checksumListAsJson(head.section('\n', 0, 0).toUtf8()))
        return importChecksumList(stream, imported);
    if (head.contains(QChar::Null))
        throw NotAReport(describeUnreadText(head) + (stream.namedDirectly ? ". " + expectedFormatsText() : QString()));
    importOtherText(stream, headBytes, imported);
}

class StreamImport {
public:
    explicit StreamImport(FileImport& imported) : m_file(imported) {}

    /// Lets only an ArchiveError through.
    void read(const Stream& stream) {
        try {
            dispatch(stream);
        } catch (const ArchiveError&) {
            m_expansion.check(); // the first fault says more than those that follow from it
            throw;
        } catch (const NotAReport& error) {
            (stream.namedDirectly ? m_file.report.rejected : m_file.report.ignored)
                .push_back({stream.path, error.message()});
        } catch (const InputError& error) {
            m_file.report.rejected.push_back({stream.path, error.message()});
        }
        m_expansion.check();
    }

private:
    void dispatch(const Stream& stream) {
        if (!stream.namedDirectly &&
            (stream.path.contains("/__MACOSX/") || stream.path.section('/', -1).startsWith("._")))
            throw NotAReport("metadata that macOS adds to copies");
        if (isUnfinishedRankFile(stream.path)) {
            m_file.unfinishedFiles << stream.source;
            throw NotAReport("a rank file that was never finished");
        }
        constexpr qint64 headBytes = 4096;
        const QByteArray head = stream.device.peek(headBytes);
        if (!beginsLikeGzip(head) && !beginsLikeArchive(head))
            return importDocuments(stream, head, m_file);
        if (stream.bytes > limits::fileBytes)
            throw InputError(limits::fileTooLarge);
        if (stream.nesting >= limits::archiveNesting)
            throw ArchiveError(QString("archives are nested more than %1 deep").arg(limits::archiveNesting));
        if (beginsLikeGzip(head)) {
            const auto content = openGzip(stream.device, m_expansion);
            readExpanded(*content, {*content, stream.path, stream.source, stream.modified, 0, stream.namedDirectly,
                                    stream.nesting + 1});
        } else {
            readArchive(stream.device, m_expansion, [&](const ArchiveMember& member, ExpandedStream& content) {
                readMember(stream, member, content);
            });
        }
    }

    void readMember(const Stream& archive, const ArchiveMember& member, ExpandedStream& content) {
        const QString name = '/' + member.name;
        m_file.onProgress();
        if (member.type == ArchiveMember::Type::Folder)
            m_file.folders << archive.source + name;
        else if (member.type == ArchiveMember::Type::Other)
            m_file.report.ignored.push_back({archive.path + name, "not a regular file"});
        else
            readExpanded(content, {content, archive.path + name, archive.source + name, member.modified, member.bytes,
                                   false, archive.nesting + 1});
    }

    void readExpanded(ExpandedStream& content, const Stream& stream) {
        const std::size_t before = m_file.yield();
        read(stream);
        if (m_file.yield() > before)
            content.drain();
    }

    FileImport& m_file;
    Expansion m_expansion;
};

} // namespace

FileImport importFile(const InputFile& file, StoreWriter& writer, const QString& project, const ResultOptions& options,
                      const std::function<void(qint64)>& onBytesRead) {
    QFile own(file.path);
    QFile& device = file.copy ? *file.copy : own;
    FileImport imported{writer, project, options, [&] { onBytesRead(device.pos()); }, file.rootLength};
    if (writer.isOwnFile(file.path)) {
        (file.namedDirectly ? imported.report.rejected : imported.report.ignored)
            .push_back({file.path, "the database itself"});
        return {writer, project, options, {}, 0, imported.report};
    }
    try {
        if (!(file.copy ? device.seek(0) : device.open(QIODevice::ReadOnly)))
            throw InputError("cannot open: " + device.errorString());
        writer.allOrNothing([&] {
            StreamImport(imported).read(
                {device, file.path, file.sourceName(), file.modified, file.bytes, file.namedDirectly});
        });
        imported.onProgress = {};
        return imported;
    } catch (const InputError& error) {
        FileImport nothing{writer, project, options};
        nothing.report.rejected.push_back({file.path, error.message()});
        return nothing;
    }
}

} // namespace nightjar

#include "models/import/importer.h"

#include "models/domain/error.h"
#include "models/formats/json.h"
#include "models/formats/json_parser.h"
#include "models/formats/look_alikes.h"
#include "models/formats/nightly_reader.h"
#include "models/formats/parity_reader.h"
#include "models/import/input_files.h"
#include "models/store/store_writer.h"

#include <QFile>
#include <QFileInfo>

namespace nightjar {
namespace {

constexpr qint64 maximumFileBytes = 1LL << 30;

struct ImportCancelled : std::exception {};

/// The file is sound as far as we can tell, but no report.
class NotAReport : public InputError {
public:
    using InputError::InputError;
};

QString sourceName(const QString& path) {
    if (path == standardInputPath)
        return "standard input";
    return samplePaths().contains(path) ? "the bundled sample" : QFileInfo(path).absoluteFilePath();
}

/// Reads one file into the store. It throws at the first fault, and its caller undoes what was written.
class FileImport {
public:
    FileImport(const InputFile& input, StoreWriter& writer, ImportReport& report)
        : m_input(input), m_writer(writer), m_report(report), m_file(input.path) {}

    void run(const std::function<void(qint64)>& onBytesRead) {
        const bool isStandardInput = m_input.path == standardInputPath;
        if (!(isStandardInput ? m_file.open(stdin, QIODevice::ReadOnly) : m_file.open(QIODevice::ReadOnly)))
            throw InputError("cannot open: " + m_file.errorString());
        m_source = sourceName(m_input.path);

        constexpr qint64 headBytes = 4096;
        const QByteArray head = m_file.peek(headBytes);
        const bool namedJson = m_input.path.endsWith(".json", Qt::CaseInsensitive);
        if (head.isEmpty() && namedJson)
            throw InputError("the file is empty");
        JsonSplitter splitter(m_file);
        if (!splitter.startsLikeJson())
            throw NotAReport(head.isEmpty() ? "the file is empty" : "not JSON: it does not begin with '{' or '['");
        try {
            if (m_input.bytes > maximumFileBytes)
                throw InputError("larger than the limit of 1 GiB");
            while (auto piece = splitter.next()) {
                importPiece(std::move(*piece));
                onBytesRead(m_file.isSequential() ? 0 : m_file.pos());
            }
        } catch (const InputError& error) {
            // A log that begins with "[INFO]" is not a damaged report.
            if (m_reportsRead == 0 && !namedJson && !beginsLikeReport(head))
                throw NotAReport(error.message());
            throw;
        }
        if (m_reportsRead == 0)
            throw NotAReport(m_firstOther ? m_firstOther->description : "an empty array, with no nights in it");
        if (m_firstOther)
            throw InputError(m_firstOther->start.text() + ": among the reports is " + m_firstOther->description);
    }

private:
    struct OtherDocument {
        TextPosition start;
        QString description;
    };

    void importPiece(JsonPiece piece) {
        const Json document = parseJson(piece);
        const bool isNight = isNightlyReport(document);
        if (!isNight && !isParityReport(document)) {
            if (!m_firstOther)
                m_firstOther = {piece.start, describeUnreadDocument(document)};
            return;
        }
        ++m_reportsRead;
        const SourceDocument source{std::move(piece.text), contentDigest(document), m_source};
        const QString place = QString("report %1 (from %2), ").arg(m_reportsRead).arg(piece.start.text());
        try {
            if (isNight) {
                storeNight(readNightlyReport(document), source, place);
            } else {
                readParityReport(document); // only to refuse a damaged one
                tally(m_writer.addParityReport(source));
            }
        } catch (const InputError& error) {
            throw InputError(place + error.message());
        }
    }

    void storeNight(const NightlyReport& night, const SourceDocument& source, const QString& place) {
        const StoreEffect effect = m_writer.addBuild(night.build, source).effect;
        tally(effect);
        if (effect == StoreEffect::Added)
            ++m_report.addedNightsPerLane[night.build.lane];
        for (const QString& warning : night.warnings)
            m_report.warnings.push_back({m_input.path, place + warning});
    }

    void tally(StoreEffect effect) {
        switch (effect) {
        case StoreEffect::Added: ++m_report.added; break;
        case StoreEffect::Revised: ++m_report.revised; break;
        case StoreEffect::Unchanged: ++m_report.unchanged; break;
        }
    }

    const InputFile& m_input;
    StoreWriter& m_writer;
    ImportReport& m_report;
    QFile m_file;
    QString m_source;
    int m_reportsRead = 0;
    std::optional<OtherDocument> m_firstOther;
};

void mergeStored(const ImportReport& ofFile, ImportReport& total) {
    total.added += ofFile.added;
    total.revised += ofFile.revised;
    total.unchanged += ofFile.unchanged;
    for (const auto& [lane, nights] : ofFile.addedNightsPerLane.asKeyValueRange())
        total.addedNightsPerLane[lane] += nights;
    total.warnings.insert(total.warnings.end(), ofFile.warnings.begin(), ofFile.warnings.end());
}

void importFile(const InputFile& file, StoreWriter& writer, ImportReport& report,
                const std::function<void(qint64)>& onBytesRead) {
    try {
        ImportReport ofFile;
        writer.allOrNothing([&] { FileImport(file, writer, ofFile).run(onBytesRead); });
        mergeStored(ofFile, report);
    } catch (const NotAReport& error) {
        (file.namedDirectly ? report.rejected : report.ignored).push_back({file.path, error.message()});
    } catch (const InputError& error) {
        report.rejected.push_back({file.path, error.message()});
    }
}

} // namespace

ImportReport importPaths(const QString& databasePath, const QStringList& paths, const ImportObserver& observer) {
    const auto announce = [&](const ImportProgress& progress) {
        if (observer && !observer(progress))
            throw ImportCancelled();
    };
    ImportReport report;
    try {
        const auto files = listInputFiles(paths, report, [&](const QString& folder) { announce({folder, 0, 0}); });
        qint64 bytesTotal = 0;
        for (const InputFile& file : files)
            bytesTotal += file.bytes;

        StoreWriter::transact(databasePath, [&](StoreWriter& writer) {
            qint64 bytesBefore = 0;
            for (const InputFile& file : files) {
                const auto onBytesRead = [&](qint64 bytes) { announce({file.path, bytesBefore + bytes, bytesTotal}); };
                onBytesRead(0);
                importFile(file, writer, report, onBytesRead);
                bytesBefore += file.bytes;
            }
        });
    } catch (const ImportCancelled&) {
        report = {};
        report.cancelled = true;
    }
    return report;
}

QStringList samplePaths() {
    return {":/sample/aorta-nightly-history.json", ":/sample/qwen3-next-parity-h100.json"};
}

QString sampleCredit() {
    return "Sample data: AMD's ROCm/aorta nightly feed, and RL-Align/RL-Kernel (commit 8e88cd82).";
}

} // namespace nightjar

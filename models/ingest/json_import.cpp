#include "models/ingest/json_import.h"

#include "models/core/build.h"
#include "models/core/overloaded.h"
#include "models/core/wording.h"
#include "models/ingest/artifact_import.h"
#include "models/ingest/result_import.h"
#include "models/readers/aorta/matrix_reader.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/readers/json/json_secrets.h"
#include "models/readers/look_alikes.h"
#include "models/store/documents.h"

#include <QIODevice>
#include <QtConcurrentRun>

#include <deque>

namespace nightjar {
namespace {

struct MatrixDocument {};
struct UnreadDocument {
    QString description;
};
struct DamagedReport {
    QString cause;
};
struct SyntaxFault {
    QString message;
    bool endIsSure = false; ///< else what follows is the rest of this document, and no other
};

struct ParsedPiece {
    TextPosition start;
    SourceDocument document{};
    std::variant<UnreadDocument, NightlyReport, FoundFile, MatrixDocument, DamagedReport, SyntaxFault> content{};
};

ParsedPiece parsePiece(JsonPiece piece, const Stream& stream, const FileImport& imported) {
    ParsedPiece parsed{piece.start};
    Json json;
    try {
        json = parseJson(piece);
        if (auto hidden = hideSecretsInJson(piece.text)) {
            piece.text = std::move(*hidden);
            json = parseJson(piece);
        }
    } catch (const InputError& error) {
        const bool isOneLine = piece.text.find('\n') >= piece.text.size() - 1;
        parsed.content =
            SyntaxFault{error.message(), piece.text.starts_with('{') &&
                                             (piece.text.ends_with('}') || (isOneLine && piece.start.column == 1))};
        return parsed;
    }
    const auto keepAs = [&](std::string text) {
        parsed.document = documentInProject(imported.project, std::move(text), contentDigest(json), stream.source);
    };
    keepAs(std::move(piece.text));
    try {
        if (isNightlyReport(json)) {
            if (supplyWhatIsLacking(json, imported.options))
                keepAs(withQuotedConstants(json).dump());
            parsed.content = readNightlyReport(json);
        } else if (auto file = readArtifactFile(json, parsed.document, stream.modified)) {
            parsed.content = std::move(*file);
        } else if (isMatrixFile(json)) {
            readMatrixFile(json); // only to refuse a damaged one
            parsed.content = MatrixDocument();
        } else {
            parsed.content = UnreadDocument{describeUnreadDocument(json)};
        }
    } catch (const InputError& error) {
        parsed.content = DamagedReport{error.message()};
    }
    return parsed;
}

class JsonImport {
public:
    JsonImport(const Stream& stream, FileImport& imported)
        : m_stream(stream), m_file(imported), m_splitter(stream.device) {
        m_splitter.skipLogLines([this](const JsonPiece& line) { takeLogLine(line); });
    }
    Q_DISABLE_COPY_MOVE(JsonImport)
    /// The parsers refer to the stream and its file.
    ~JsonImport() {
        for (QFuture<ParsedPiece>& parsing : m_parsing) {
            try {
                parsing.waitForFinished();
            } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): its result is not wanted
            }
        }
    }

    void run(bool claimsToBeAReport) {
        while (!m_stopped && (readAhead(), !m_parsing.empty())) {
            QFuture<ParsedPiece> next = std::move(m_parsing.front());
            m_parsing.pop_front();
            take(next.takeResult());
            m_file.onProgress();
            // Without a report so far, the rest of a long list of something else need not be read.
            m_stopped = m_stopped || (!claimsToBeAReport && m_reports == 0 && m_faults.size() > mostListed);
        }
        if (!m_stopped && m_endFault)
            addFault(*m_endFault, true);
        conclude(claimsToBeAReport);
    }

private:
    static constexpr qsizetype mostListed = 20;

    void readAhead() {
        // Enough to keep the parsers busy while SQLite writes out its cache, but few where documents are large.
        constexpr std::size_t largeBytes = 1 << 18;
        try {
            while (!m_ended && m_parsing.size() < (m_largestBytes < largeBytes ? 16U : 4U)) {
                auto piece = m_splitter.next();
                m_ended = !piece;
                m_largestBytes = std::max(m_largestBytes, piece ? piece->text.size() : 0);
                if (piece)
                    m_parsing.push_back(QtConcurrent::run([this, own = std::move(*piece)]() mutable {
                        return parsePiece(std::move(own), m_stream, m_file);
                    }));
            }
        } catch (const InputError& error) {
            m_ended = true;
            m_endFault = error.message();
        }
    }

    void takeLogLine(const JsonPiece& line) {
        // What is left of a report that lost its beginning may hold a failure.
        if (beginsLikeReport(line.text) || line.text.find("\"verdict\"") != std::string::npos)
            addFault(line.start.text() + ": not valid JSON: a part of a report, outside any document", true);
        else if (m_logLines++ == 0)
            m_firstLogLine = line.start;
    }

    void take(ParsedPiece piece) {
        const auto place = [&] { return QString("report %1 (from %2), ").arg(m_pieces).arg(piece.start.text()); };
        ++m_pieces;
        m_reports +=
            std::holds_alternative<UnreadDocument>(piece.content) || std::holds_alternative<SyntaxFault>(piece.content)
                ? 0
                : 1;
        std::visit(Overloaded{[&](NightlyReport& night) { storeNight(night, piece.document, place()); },
                              [&](FoundFile& file) { m_file.artifactFiles.push_back(std::move(file)); },
                              [&](MatrixDocument) {
                                  m_file.report.attached +=
                                      m_file.writer.addMatrix(piece.document) == StoreEffect::Added ? 1 : 0;
                              },
                              [&](const DamagedReport& damaged) { addFault(place() + damaged.cause, false); },
                              [&](const UnreadDocument& other) {
                                  m_firstOther = m_firstOther.value_or(other.description);
                                  addFault(piece.start.text() + ": among the reports is " + other.description, false);
                              },
                              [&](const SyntaxFault& fault) {
                                  m_stopped = !fault.endIsSure;
                                  addFault(fault.message + (m_stopped && !m_parsing.empty()
                                                                ? "; the rest of the file was not read"
                                                                : ""),
                                           true);
                              }},
                   piece.content);
    }

    void storeNight(NightlyReport& night, const SourceDocument& document, const QString& place) {
        QString& lane = night.build.lane;
        lane = laneInProject(m_file.project, lane);
        const StoredBuild stored = m_file.writer.addBuild(night.build, document);
        m_file.report.count(stored.effect, lane + (lane == localLane ? " run" : " night"));
        night.warnings << warningsOf(stored, night.build);
        for (const QString& warning : night.warnings)
            m_file.report.warnings.push_back({m_stream.path, place + warning});
    }

    void addFault(const QString& message, bool isSyntax) {
        if (m_faults.size() <= mostListed)
            m_faults << message;
        ++m_faultCount;
        if (isSyntax && !m_firstSyntaxFault)
            m_firstSyntaxFault = message;
    }

    void conclude(bool claimsToBeAReport) {
        if (m_reports == 0) {
            if (m_firstSyntaxFault && (claimsToBeAReport || m_stream.path.endsWith(".json", Qt::CaseInsensitive)))
                throw InputError(*m_firstSyntaxFault);
            // A log that begins with "[INFO]" is not a damaged report.
            throw NotAReport(m_firstSyntaxFault.value_or(m_firstOther.value_or(
                m_logLines > 0 ? "text that holds no report" : "an empty array, with no nights in it")));
        }
        if (m_logLines > 0)
            m_file.report.warnings.push_back({m_stream.path, "skipped " + counted(m_logLines, "line") +
                                                                 " of other text, from " + m_firstLogLine.text()});
        if (m_faultCount > m_faults.size())
            m_faults.last() = QString("%1 further faults are not listed").arg(m_faultCount - mostListed);
        for (const QString& fault : m_faults)
            m_file.report.rejected.push_back({m_stream.path, fault});
    }

    const Stream& m_stream;
    FileImport& m_file;
    JsonSplitter m_splitter;
    std::deque<QFuture<ParsedPiece>> m_parsing;
    std::size_t m_largestBytes = 0;
    bool m_ended = false;
    bool m_stopped = false;
    qint64 m_pieces = 0;
    qint64 m_reports = 0;
    qint64 m_faultCount = 0;
    qint64 m_logLines = 0;
    TextPosition m_firstLogLine;
    QStringList m_faults;
    std::optional<QString> m_endFault;
    std::optional<QString> m_firstSyntaxFault;
    std::optional<QString> m_firstOther;
};

} // namespace

void importJson(const Stream& stream, FileImport& imported, bool claimsToBeAReport) {
    JsonImport(stream, imported).run(claimsToBeAReport);
}

} // namespace nightjar

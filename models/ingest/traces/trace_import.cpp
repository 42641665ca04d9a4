#include "models/ingest/traces/trace_import.h"

#include "models/core/secrets.h"
#include "models/core/wording.h"
#include "models/ingest/traces/trace_files.h"
#include "models/readers/traces/trace_reader.h"
#include "models/store/trace_store.h"

#include <QFileInfo>
#include <QRegularExpression>

#include <algorithm>
#include <set>

namespace nightjar {
namespace {

/// As it would be spelt in a file's name.
QString slugOf(const QString& name) {
    static const QRegularExpression others(R"([\W_]+)");
    return name.toLower().replace(others, " ").trimmed();
}

class TraceAttacher {
public:
    TraceAttacher(const InputListing& listing, const QString& project, const ResultOptions& options,
                  SQLite::Database& database)
        : m_options(options), m_database(database), m_reports(listReportPlaces(database)) {
        std::erase_if(m_reports, [&](const ReportPlace& report) { return report.project != project; });
        QSet<QString> files;
        for (const InputFile& file : listing.files)
            files << withoutSecrets(file.sourceName());
        for (const ReportPlace& report : m_reports) {
            QString file = report.source;
            while (!files.contains(file) && file.contains('/'))
                file = file.section('/', 0, -2);
            // A file that is written anew each night holds its newest build. One with many builds names none.
            std::vector<const ReportPlace*>& ofFile = m_imported[report.source];
            if (!ofFile.empty() && ofFile.back()->importId < report.importId)
                ofFile.clear();
            if (files.contains(file) && (ofFile.empty() || ofFile.back()->importId == report.importId))
                ofFile.push_back(&report);
        }
    }

    std::optional<TraceOwner> ownerOf(const QString& source) {
        static const QRegularExpression inSweep(R"(([^/]+/[^/]+)/cells/([^/]+)/)");
        if (const auto match = inSweep.match(source); match.hasMatch()) {
            if (auto owner = ownerInSweep(match.captured(1), match.captured(2), source))
                return owner;
        }
        std::vector<const ReportPlace*> reports = namedByOptions();
        const bool isNamed = m_options.time || !m_options.commit.isEmpty();
        // The results that came with it, in its folder or in the nearest above that has any.
        QString folder = source.section('/', 0, -2);
        while (!isNamed && reports.empty() && folder.contains('/')) {
            for (const auto& [file, ofFile] : m_imported) {
                if (file.section('/', 0, -2) == folder)
                    reports.insert(reports.end(), ofFile.begin(), ofFile.end());
            }
            folder = folder.section('/', 0, -2);
        }
        const auto isOtherBuild = [&](const ReportPlace* report) {
            return report->time != reports.front()->time || report->lane != reports.front()->lane;
        };
        if (reports.empty() || std::ranges::any_of(reports, isOtherBuild))
            return std::nullopt;
        return TraceOwner{reports.front()->lane, reports.front()->time, cellNamedIn(source, reports)};
    }

private:
    /// AORTA's rows name the folder of their matrix.json, beside which lies a folder for each cell.
    std::optional<TraceOwner> ownerInSweep(const QString& folder, const QString& cellFolder, const QString& source) {
        if (!m_byFolder.contains(folder))
            m_byFolder[folder] = reportsWithMatrixFolder(m_database, folder);
        std::vector<TraceOwner> owners;
        for (const ReportPlace& report : m_reports) {
            if (std::ranges::count(m_byFolder[folder], report.id) == 0)
                continue;
            for (const RowPlace& row : listRowPlaces(m_database, report.id)) {
                if (row.matrixFolder != folder || slugOf(row.cell.mid(row.entry.size())) != slugOf(cellFolder))
                    continue;
                // Two entries may have run one workload in the same second.
                owners.insert(source.contains('/' + row.entry + '/') ? owners.begin() : owners.end(),
                              {report.lane, report.time, row.cell});
            }
        }
        return owners.empty() ? std::nullopt : std::optional(owners.front());
    }

    /// Of a commit that ran several times, the newest.
    std::vector<const ReportPlace*> namedByOptions() const {
        std::vector<const ReportPlace*> reports;
        for (const ReportPlace& report : m_reports) {
            const bool isNamed = m_options.time ? report.time == *m_options.time
                                                : !m_options.commit.isEmpty() && !report.commit.isEmpty();
            if (isNamed && mayBeSameCommit(report.commit, m_options.commit) &&
                (m_options.lane.isEmpty() || report.lane.section('/', -1) == m_options.lane)) {
                std::erase_if(reports, [&](const ReportPlace* older) {
                    return older->lane == report.lane && older->time < report.time;
                });
                reports.push_back(&report);
            }
        }
        return reports;
    }

    /// The cell after which the file or its folder is named; empty if there is none, or more than one.
    QString cellNamedIn(const QString& source, const std::vector<const ReportPlace*>& reports) const {
        const QStringList names{slugOf(source.section('/', -1).section('.', 0, 0)),
                                slugOf(source.section('/', -2, -2))};
        std::set<QString> cells;
        for (const ReportPlace* report : reports) {
            for (const RowPlace& row : listRowPlaces(m_database, report->id)) {
                if (names.contains(slugOf(row.cell)) || names.contains(slugOf(row.entry)))
                    cells.insert(row.cell);
            }
        }
        return cells.size() == 1 ? *cells.begin() : QString();
    }

    const ResultOptions& m_options;
    SQLite::Database& m_database;
    std::vector<ReportPlace> m_reports;
    std::map<QString, std::vector<const ReportPlace*>> m_imported; ///< by source
    std::map<QString, std::vector<qint64>> m_byFolder;
};

} // namespace

void importTrace(const Stream& stream, FileImport& imported) {
    try {
        const Trace trace = readTraceStream(stream.device, stream.source, imported.onProgress);
        imported.traces.push_back({stream.path, withoutSecrets(stream.source), stream.namedDirectly, packTrace(trace)});
    } catch (const NotATrace& error) {
        throw NotAReport(error.message());
    }
}

void attachTraces(const std::vector<FoundTrace>& traces, const InputListing& listing, const QString& project,
                  const ResultOptions& options, StoreWriter& writer, ImportReport& report) {
    if (traces.empty())
        return;
    TraceAttacher attacher(listing, project, options, writer.database());
    for (const FoundTrace& trace : traces) {
        // A file that an earlier run left in the folder is not a trace of tonight's.
        if (hasTraceFrom(writer.database(), project, trace.source, trace.packed) && !options.time &&
            options.commit.isEmpty()) {
            ++report.unchanged;
        } else if (const auto owner = attacher.ownerOf(trace.source)) {
            const bool isNew = addTrace(writer, *owner, trace.source, trace.packed);
            report.count(isNew ? StoreEffect::Added : StoreEffect::Unchanged, "trace");
        } else {
            (trace.namedDirectly ? report.rejected : report.ignored)
                .push_back({trace.path, "a profiler's trace, of no one build. Name its build with --commit or --time, "
                                        "or compare it with another by 'nightjar profile'"});
        }
    }
}

bool attachToBuild(const QString& databasePath, const Build& build, const QString& cell, const Profile& profile) {
    bool isNew = false;
    StoreWriter::transact(databasePath, [&](StoreWriter& writer) {
        writer.beginImport(QFileInfo(profile.label).absoluteFilePath(), build.project);
        isNew = attachProfile(writer, {build.lane, build.generatedAt, cell}, profile);
        writer.endImport(counted(std::ssize(profile.ranks), "trace"));
    });
    return isNew;
}

bool attachProfile(StoreWriter& writer, const TraceOwner& owner, const Profile& profile) {
    bool isAnyNew = false;
    for (const auto& trace : profile.ranks)
        isAnyNew = addTrace(writer, owner, withoutSecrets(trace->source), packTrace(*trace)) || isAnyNew;
    return isAnyNew;
}

} // namespace nightjar

#include "models/ingest/importer.h"

#include "models/core/build.h"
#include "models/core/wording.h"
#include "models/ingest/artifact_import.h"
#include "models/ingest/file_import.h"
#include "models/ingest/result_import.h"
#include "models/ingest/run_storing.h"
#include "models/ingest/traces/trace_import.h"
#include "models/readers/artifacts/sweep_assembly.h"
#include "models/store/store_writer.h"
#include "models/store/team/placement.h"

#include <algorithm>

namespace nightjar {
namespace {

constexpr std::chrono::seconds writingTakes(60);
constexpr std::chrono::minutes launchTakes(30);

bool isYoungerThan(Timestamp time, std::chrono::seconds age) {
    return std::chrono::abs(now() - time) < age;
}

/// Those that should hold rank files: under "runs", or with an unfinished one; but not if they hold another kind's.
QSet<QString> launchFoldersOf(const QStringList& folders, const QStringList& unfinished,
                              const std::vector<FoundFile>& files) {
    QSet<QString> launches;
    for (const QString& folder : folders) {
        if (folder.section('/', -2, -2) == "runs" && !folder.section('/', -1).startsWith('.'))
            launches << folder;
    }
    for (const QString& file : unfinished)
        launches << file.section('/', 0, -2);
    for (const FoundFile& file : files) {
        if (std::holds_alternative<std::monostate>(file.content) && file.path.section('/', -1).startsWith("rank-"))
            launches.remove(file.path.section('/', 0, -2));
    }
    return launches;
}

/// A sweep that is still running would otherwise be announced as one that aborted.
void holdBackRunningSweeps(std::vector<FoundArtifact>& artifacts, SeenFiles& seen, ImportReport& report) {
    std::erase_if(artifacts, [&](const FoundArtifact& found) {
        if (!found.sweep || found.sweep->hasReport || !isYoungerThan(found.time, launchTakes) ||
            gapsOf(*found.sweep).isEmpty())
            return false;
        report.waiting.push_back({found.source, "the sweep may still be running"});
        seen.removeIf([&](const auto& file) { return file.key().startsWith(found.source); });
        return true;
    });
}

InputListing gatherInput(const QStringList& paths, const ImportOptions& options, ImportReport& report) {
    QStringList local = paths;
    local.removeIf(isUrl);
    InputListing listing =
        listInputFiles(local, report, [&](const QString& folder) { announceProgress(options.observer, {folder}); });
    for (const QString& url : paths) {
        if (auto fetched = isUrl(url) ? download(url, options.web, {}, options.observer, report) : std::nullopt)
            listing.files.push_back(fetched->file);
    }
    return listing;
}

QString originOf(const QStringList& paths) {
    QStringList names;
    for (const QString& path : paths)
        names << InputFile{isUrl(path) ? shownUrl(path) : path}.sourceName();
    names.removeDuplicates();
    return listedBriefly(names);
}

} // namespace

SeenFiles ListingImport::run(const InputListing& listing, StoreWriter& writer, ImportReport& report) const {
    qint64 bytesTotal = 0;
    for (const InputFile& file : listing.files)
        bytesTotal += file.bytes;

    writer.beginImport(origin, project);
    qint64 bytesBefore = 0;
    SeenFiles seen;
    std::vector<FoundFile> artifactFiles;
    std::vector<FoundRun> runs;
    std::vector<FoundTrace> traces;
    QStringList folders = listing.folders;
    QStringList unfinished;
    for (const InputFile& file : listing.files) {
        const auto onBytesRead = [&](qint64 bytes) {
            announceProgress(observer, {file.path, bytesBefore + bytes, bytesTotal});
        };
        onBytesRead(0);
        FileImport imported = importFile(file, writer, project, options, onBytesRead);
        const auto standsAlone = [](const FoundFile& found) {
            return std::holds_alternative<std::monostate>(found.content);
        };
        if (imported.report.rejected.empty())
            seen.insert(file.path,
                        {file.bytes, file.modified, !std::ranges::all_of(imported.artifactFiles, standsAlone)});
        else if (mayBeUnfinished && isYoungerThan(file.modified, writingTakes))
            imported.report.waiting = std::exchange(imported.report.rejected, {});
        report.merge(imported.report);
        std::ranges::move(imported.artifactFiles, std::back_inserter(artifactFiles));
        std::ranges::move(imported.runs, std::back_inserter(runs));
        std::ranges::move(imported.traces, std::back_inserter(traces));
        folders << imported.folders;
        unfinished << imported.unfinishedFiles;
        bytesBefore += file.bytes;
    }

    storeRuns(std::move(runs), project, options, writer, report,
              [&](const FoundRun& run) { announceProgress(observer, {run.path, bytesTotal, bytesTotal}); });

    attachTraces(traces, listing, project, options, writer, report);

    const QSet<QString> launchFolders = launchFoldersOf(folders, unfinished, artifactFiles);
    std::vector<FoundArtifact> artifacts = gatherArtifacts(std::move(artifactFiles), launchFolders);
    if (mayBeUnfinished)
        holdBackRunningSweeps(artifacts, seen, report);
    storeArtifacts(std::move(artifacts), project, writer, report);
    if (report.changedAnything())
        placeRecords(writer.database());
    QStringList changes{report.additions(), report.revised > 0 ? counted(report.revised, "revision") : QString()};
    changes.removeAll(QString());
    writer.endImport(changes.join("; "));
    return seen;
}

ImportReport importPaths(const QString& databasePath, const QStringList& paths, const ImportOptions& options) {
    const ListingImport import{originOf(paths), checkedProject(options.project), false, options.observer,
                               checkedOptions(options.results)};
    ImportReport report;
    try {
        const InputListing listing = gatherInput(paths, options, report);
        StoreWriter::transact(databasePath, [&](StoreWriter& writer) { import.run(listing, writer, report); });
        if (!report.changedAnything() && report.unchanged == 0 && !report.ignored.empty() && report.rejected.empty())
            report.warnings.push_back({import.origin, "no file was understood. " + expectedFormatsText()});
    } catch (const ImportCancelled&) {
        report = {};
        report.cancelled = true;
    }
    return report;
}

ImportReport importOwnRun(StoreWriter& writer, const QString& folder) {
    ImportReport report;
    ListingImport().run(listInputFiles({folder}, report, [](const QString&) {}), writer, report);
    return report;
}

QStringList samplePaths() {
    return {":/sample/aorta-nightly-history.json", ":/sample/qwen3-next-parity-h100.json"};
}

QString sampleCredit() {
    return "Sample data: AMD's ROCm/aorta nightly feed, and RL-Align/RL-Kernel (commit 8e88cd82).";
}

} // namespace nightjar

#include "models/ingest/traces/trace_files.h"

#include "models/core/parallel.h"
#include "models/ingest/input_files.h"
#include "models/readers/archives.h"
#include "models/readers/traces/trace_reader.h"
#include "models/store/trace_store.h"

#include <QDirIterator>

#include <algorithm>

namespace nightjar {
namespace {

constexpr qint64 traceHeadBytes = 4096;

bool beginsLikeDatabase(const QByteArray& head) {
    return head.startsWith("SQLite format 3");
}

void withPlainContent(QFile& file, const std::function<void(QIODevice&)>& read) {
    if (!beginsLikeGzip(file.peek(2)))
        return read(file);
    Expansion expansion;
    const auto content = openGzip(file, expansion);
    try {
        read(*content);
    } catch (const InputError&) {
        expansion.check(); // the first fault says more than those that follow from it
        throw;
    }
    expansion.check();
}

Trace readTraceFile(const InputFile& input, const std::function<void()>& onProgress) {
    QFile own(input.path);
    QFile& file = input.copy ? *input.copy : own;
    if (!(input.copy ? file.seek(0) : file.open(QIODevice::ReadOnly)))
        throw InputError("cannot open: " + file.errorString());
    Trace trace;
    withPlainContent(file, [&](QIODevice& content) {
        if (beginsLikeArchive(content.peek(traceHeadBytes)))
            throw NotATrace("an archive; unpack it, or import it to attach its traces to their builds");
        trace = readTraceStream(content, input.sourceName(), onProgress);
    });
    trace.source = input.sourceName();
    return trace;
}

bool looksLikeTraceFile(const QString& path) {
    QFile file(path);
    bool isTrace = false;
    try {
        if (file.open(QIODevice::ReadOnly))
            withPlainContent(file,
                             [&](QIODevice& content) { isTrace = mayBeTrace(content.peek(traceHeadBytes), path); });
    } catch (const InputError&) {
        return false;
    }
    return isTrace;
}

struct FileReading {
    std::size_t profile = 0;
    InputFile file;
    std::optional<Trace> trace{};
    std::exception_ptr failure{};

    void run(const std::function<void()>& onProgress) {
        try {
            trace = readTraceFile(file, onProgress);
        } catch (const InputError& error) {
            // A rank that is damaged must not pass for one that is not there.
            const bool isOtherFile =
                dynamic_cast<const NotATrace*>(&error) != nullptr && (file.bytes > 0 || !file.path.contains(".json"));
            if (file.namedDirectly || !isOtherFile)
                failure = std::make_exception_ptr(InputError(file.path + ": " + error.message()));
        } catch (...) {
            failure = std::current_exception();
        }
    }
};

} // namespace

bool mayBeTrace(const QByteArray& head, const QString& path) {
    // The names of a large schema's tables lie further in.
    return beginsLikeDatabase(head) ? head.contains("rocpd_") || path.endsWith("_results.db") : beginsLikeTrace(head);
}

Trace readTraceStream(QIODevice& input, const QString& path, const std::function<void()>& onProgress) {
    if (!beginsLikeDatabase(input.peek(traceHeadBytes)))
        return readTrace(input, path, onProgress);
    if (const auto* file = qobject_cast<QFile*>(&input))
        return readRocpd(file->fileName(), onProgress);
    constexpr qint64 chunkBytes = 1 << 20;
    const auto copy = makeSpoolFile();
    for (QByteArray chunk; !(chunk = input.read(chunkBytes)).isEmpty(); onProgress())
        appendToSpool(*copy, chunk);
    return readRocpd(copy->fileName(), onProgress);
}

std::vector<Profile> readProfiles(const QStringList& paths, const std::function<void()>& onProgress) {
    std::vector<FileReading> readings;
    for (std::size_t profile = 0; const QString& path : paths) {
        ImportReport report;
        for (const InputFile& file : listInputFiles({path}, report, [&](const QString&) { onProgress(); }).files)
            readings.push_back({profile, file});
        if (!report.rejected.empty())
            throw InputError(report.rejected.front().path + ": " + report.rejected.front().reason);
        ++profile;
    }
    forEachInParallel(readings.size(), [&](std::size_t index) { readings[index].run(onProgress); });

    std::vector<std::vector<Trace>> traces(paths.size());
    for (FileReading& reading : readings) {
        if (reading.failure)
            std::rethrow_exception(reading.failure);
        if (reading.trace)
            traces[reading.profile].push_back(std::move(*reading.trace));
    }
    std::vector<Profile> profiles;
    for (const QString& path : paths) {
        if (traces[profiles.size()].empty())
            throw InputError(path + ": the folder holds no trace");
        profiles.push_back(profileOf(path, std::move(traces[profiles.size()])));
    }
    return profiles;
}

Profile readProfile(const QString& path, const std::function<void()>& onProgress) {
    return readProfiles({path}, onProgress).front();
}

bool looksLikeProfile(const QString& path) {
    if (!QFileInfo(path).isDir())
        return QFileInfo(path).isFile() && looksLikeTraceFile(path);
    constexpr int mostFiles = 64;
    int traces = 0;
    QDirIterator files(path, QDir::Files, QDirIterator::Subdirectories);
    for (int seen = 0; seen < mostFiles && files.hasNext(); ++seen) {
        const QString file = files.next();
        // rocprof leaves tables of agents and API calls beside its trace. Anything else may be a result to import.
        if (looksLikeTraceFile(file))
            ++traces;
        else if (!file.endsWith("_info.csv") && !file.endsWith("_trace.csv"))
            return false;
    }
    return traces > 0;
}

} // namespace nightjar

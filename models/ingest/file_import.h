#pragma once

#include "models/core/error.h"
#include "models/ingest/artifact_import.h"
#include "models/ingest/found_runs.h"
#include "models/ingest/import_report.h"
#include "models/ingest/input_files.h"

class QIODevice;

namespace nightjar {

/// A file, or a member of an archive, that is being read.
struct Stream {
    QIODevice& device;
    QString path;   ///< for messages
    QString source; ///< to keep with its documents
    Timestamp modified;
    qint64 bytes = 0; ///< 0 if that is not known
    bool namedDirectly = false;
    int nesting = 0;
};

/// A profiler's trace, reduced, that waits for the import's builds.
struct FoundTrace {
    QString path;
    QString source;
    bool namedDirectly = false;
    QByteArray packed;
};

/// What reading a file gave, beside the nights that it stored. It is dropped whole if the file turns out damaged.
struct FileImport {
    StoreWriter& writer;
    QString project;
    const ResultOptions& options;
    std::function<void()> onProgress{}; ///< may throw to stop
    qsizetype rootLength = 0;           ///< see InputFile
    ImportReport report{};
    std::vector<FoundFile> artifactFiles{}; ///< they may belong with those of other files
    std::vector<FoundRun> runs{};           ///< and so may these
    QStringList folders{};                  ///< in archives
    QStringList unfinishedFiles{};
    std::vector<FoundTrace> traces{};

    std::size_t yield() const {
        return report.added + report.joined + report.revised + report.unchanged + report.attached +
               artifactFiles.size() + runs.size() + traces.size();
    }
};

/// The file is sound as far as we can tell, but no report.
class NotAReport : public InputError {
public:
    using InputError::InputError;
};

/// Tells what a file is from its content, and reads it, or each of its members. A file that cannot be used leaves
/// nothing but a remark. `onBytesRead` may throw to stop.
FileImport importFile(const InputFile& file, StoreWriter& writer, const QString& project, const ResultOptions& options,
                      const std::function<void(qint64)>& onBytesRead);

} // namespace nightjar

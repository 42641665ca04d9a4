#pragma once

#include "models/core/error.h"
#include "models/ingest/artifact_import.h"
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

/// What reading a file gave, beside the nights that it stored. It is dropped whole if the file turns out damaged.
struct FileImport {
    StoreWriter& writer;
    QString project;
    std::function<void()> onProgress; ///< may throw to stop
    ImportReport report{};
    std::vector<FoundFile> artifactFiles{}; ///< they may belong with those of other files
    QStringList folders{};                  ///< in archives
    QStringList unfinishedFiles{};

    /// The same content in two projects is two documents.
    SourceDocument document(std::string body, const std::string& digest, const Stream& from) const {
        return {std::move(body), project.isEmpty() ? digest : project.toStdString() + ':' + digest, from.source};
    }
    std::size_t yield() const {
        return report.added + report.joined + report.revised + report.unchanged + report.attached +
               artifactFiles.size();
    }
};

/// The file is sound as far as we can tell, but no report.
class NotAReport : public InputError {
public:
    using InputError::InputError;
};

/// Tells what a file is from its content, and reads it, or each of its members. A file that cannot be used leaves
/// nothing but a remark. `onBytesRead` may throw to stop.
FileImport importFile(const InputFile& file, StoreWriter& writer, const QString& project,
                      const std::function<void(qint64)>& onBytesRead);

} // namespace nightjar

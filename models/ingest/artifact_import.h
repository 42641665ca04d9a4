#pragma once

#include "models/ingest/import_report.h"
#include "models/store/store_writer.h"

#include <QSet>

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

/// A document of an artifact, as it was found.
struct FoundFile {
    QString path; ///< absolute, or a name such as "standard input"
    Timestamp time;
    SourceDocument document;
    std::variant<ParitySweep, RankFile, std::monostate> content; ///< a report, a rank file, or a file that stands alone
};

/// An artifact that is not stored yet.
struct FoundArtifact {
    QString source;
    Timestamp time{};
    std::vector<IncomingPart> parts{};
    std::optional<ParitySweep> sweep{};
};

/// Rank files whose launch folders lie side by side make a sweep, with the report there or one folder up.
/// `launchFolders` are those that should hold rank files; one that holds none is a launch that was lost.
std::vector<FoundArtifact> gatherArtifacts(std::vector<FoundFile> files, const QSet<QString>& launchFolders);

/// Nothing if the document is no artifact. Throws InputError if it is a damaged one.
std::optional<FoundFile> readArtifactFile(const nlohmann::ordered_json& document, const SourceDocument& source,
                                          Timestamp fileTime);

/// Adds each, or completes the stored sweep that it is a part of. Files are never replaced: a sweep that contradicts a
/// stored one is a new sweep.
void storeArtifacts(std::vector<FoundArtifact> found, const QString& project, StoreWriter& writer,
                    ImportReport& report);

} // namespace nightjar

#include "models/core/artifact_date.h"

namespace nightjar {

DateOrigin dateOriginOf(const Artifact& artifact) {
    if (artifact.time != artifact.fileTime)
        return DateOrigin::User;
    if (const auto& local = artifact.provenance().local; local && local->startedAt)
        return DateOrigin::OwnRun;
    // The sample's files are as old as this program's source tree.
    return artifact.source == bundledSample ? DateOrigin::None : DateOrigin::File;
}

QString dateText(const Artifact& artifact) {
    const DateOrigin origin = dateOriginOf(artifact);
    if (origin == DateOrigin::None)
        return "no date";
    return dateText(artifact.time) + (origin == DateOrigin::File ? " (file's date)" : "");
}

QString isoText(const Artifact& artifact) {
    return dateOriginOf(artifact) == DateOrigin::None ? QString() : isoText(artifact.time);
}

} // namespace nightjar

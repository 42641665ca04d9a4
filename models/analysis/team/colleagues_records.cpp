#include "models/analysis/team/colleagues_records.h"

#include "models/analysis/findings/identity.h"
#include "models/core/error.h"
#include "models/store/team/record_store.h"

#include <QCryptographicHash>
#include <QRegularExpression>

#include <algorithm>

namespace nightjar {
namespace {

/// The record's anchor as it would be here, and its lane.
std::optional<std::pair<FindingAnchor, Lane>> anchorHere(const History& history, const TeamRecord& record) {
    for (const BuildMark& mark : record.builds) {
        if (const Build* build = history.buildAt(record.row.lane, mark.time); build != nullptr && record.anchor) {
            FindingAnchor anchor = *record.anchor;
            anchor.lane = laneOf(*build).label();
            anchor.cells = history.annotations.withJoinedNames(anchor.cells);
            return std::pair(anchor, laneOf(*build));
        }
    }
    return std::nullopt;
}

/// Later nights move the start of these, and our own anchor follows it further than the record's does.
bool startMayMove(FindingKind kind) {
    return kind == FindingKind::Regression || kind == FindingKind::Creep || kind == FindingKind::Improvement ||
           kind == FindingKind::Change;
}

Attachment attachmentAmongArtifacts(const Analysis& analysis, const TeamRecord& record) {
    const std::vector<Artifact>& artifacts = analysis.history->artifacts;
    const auto seen = std::ranges::find(artifacts, record.row.findingId, &Artifact::name);
    const Finding* finding = seen != artifacts.end() ? analysis.findingOf(*seen) : nullptr;
    return finding != nullptr ? Attachment{finding->id, seen->time} : Attachment();
}

Attachment attachmentAmongBuilds(const Analysis& analysis, const PlacedRecord& placed) {
    const auto here = anchorHere(*analysis.history, placed.record);
    const auto lane = here ? analysis.lanes.value(here->second) : nullptr;
    if (!here || !lane)
        return {};
    const Finding* finding = findingAt(analysis.findings, lane->ran, here->first);
    if (finding == nullptr && startMayMove(here->first.kind))
        finding = analysis.findingWithId(placed.attachment.findingId);
    return finding != nullptr ? Attachment{finding->id, finding->since()} : Attachment();
}

/// The author's own id if that is free, so that people can name the part to each other.
QString freePartId(const TeamRecord& record, const std::vector<FindingAnchor>& anchors) {
    static const QRegularExpression partId(QRegularExpression::anchoredPattern("F-[0-9a-f]{6}"));
    QString id = record.row.findingId;
    while (!partId.match(id).hasMatch() || std::ranges::count(anchors, id, &FindingAnchor::id) > 0)
        id = "F-" + QCryptographicHash::hash((id + record.id).toUtf8(), QCryptographicHash::Sha256).toHex().left(6);
    return id;
}

/// Adds its anchor, unless someone has split off the same cells.
Attachment attachmentOfSplit(const History& history, const PlacedRecord& placed, std::vector<FindingAnchor>& anchors) {
    const auto here = anchorHere(history, placed.record);
    if (!here || !placed.attachment.findingId.isEmpty())
        return placed.attachment;
    FindingAnchor part = here->first;
    const auto same = std::ranges::find_if(anchors, [&](const FindingAnchor& other) {
        return other.isPart && other.lane == part.lane && other.kind == part.kind &&
               other.firstSeen == part.firstSeen && std::ranges::is_permutation(other.cells, part.cells);
    });
    if (same != anchors.end())
        return {same->id};
    part.id = freePartId(placed.record, anchors);
    part.isPart = true;
    anchors.push_back(part);
    return {part.id};
}

} // namespace

bool attachColleaguesRecords(const QString& databasePath, const Analysis& analysis) {
    const std::vector<PlacedRecord> records = loadPlacedRecords(databasePath);
    if (records.empty() || analysis.history->isPartial)
        return false;
    QMap<QString, Attachment> changed;
    const auto attach = [&](const PlacedRecord& placed, const Attachment& attachment) {
        if (attachment != placed.attachment)
            changed.insert(placed.record.id, attachment);
    };
    std::vector<FindingAnchor> anchors = analysis.history->annotations.anchors;
    const auto anchorsBefore = std::ssize(anchors);
    for (const PlacedRecord& placed : records) {
        if (placed.record.row.action == "split" && !placed.record.isUndone)
            attach(placed, attachmentOfSplit(*analysis.history, placed, anchors));
    }
    // New parts change the findings, so the rest waits for the next analysis.
    const bool hasNewParts = !changed.isEmpty();
    QHash<QString, Attachment> attached;
    for (const PlacedRecord& placed : records) {
        const TeamRecord& record = placed.record;
        if (hasNewParts || !placed.needsFinding() || record.row.action == "split")
            continue;
        Attachment attachment = record.artifacts.isEmpty() ? attachmentAmongBuilds(analysis, placed)
                                                           : attachmentAmongArtifacts(analysis, record);
        // A state must not stand here after its author has replaced it.
        for (const QString& earlier : record.follows) {
            if (attachment.findingId.isEmpty())
                attachment = attached.value(earlier);
        }
        attached.insert(record.id, attachment);
        attach(placed, attachment);
    }
    if (changed.isEmpty())
        return false;
    try {
        storeAttachments(databasePath, changed, {anchors.begin() + anchorsBefore, anchors.end()});
    } catch (const EnvironmentError&) {
        // In a read-only database they go on waiting, and hide nothing.
        return false;
    }
    return true;
}

} // namespace nightjar

#include "models/store/team/content_marks.h"

#include "models/core/secrets.h"

#include <QCryptographicHash>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace nightjar {
namespace {

QString digestOfLines(QStringList lines) {
    lines.sort();
    return QCryptographicHash::hash(lines.join('\n').toUtf8(), QCryptographicHash::Sha256).toHex().left(16);
}

/// Of what was measured, and of nothing that the options of an import supply.
BuildMarks::Report markedReport(const Build& build) {
    BuildMarks::Report report{build.lane, build.project, {}};
    const auto noteName = [&](const QString& name) {
        if (const QString shared = withoutHomeFolders(name); shared != name)
            report.names.insert(shared, name);
    };
    QStringList lines;
    bool hasFractions = false;
    for (const Result& row : build.results) {
        noteName(row.cell);
        lines << row.cell + '\t' + nameOf(row.verdict);
        for (const auto& [metric, value] : row.measurements) {
            noteName(metric.name);
            lines << row.cell + '\t' + metric.name + '\t' + QString::number(value, 'g', 17);
            hasFractions = hasFractions || (std::isfinite(value) && value != std::floor(value));
        }
    }
    // Verdicts and counts may well be the same in another lane.
    if (!hasFractions)
        lines << build.lane.section('/', -1).section('@', 0, 0) + '\t' + build.commit.id;
    report.digest = digestOfLines(lines);
    return report;
}

} // namespace

const std::multimap<Timestamp, StoredReports>& BuildMarks::builds() {
    if (!m_builds) {
        m_builds.emplace();
        for (StoredReports& reports : listBuilds(m_database)) {
            const Timestamp time = reports.front().build.generatedAt;
            m_builds->emplace(time, std::move(reports));
        }
    }
    return *m_builds;
}

const std::vector<BuildMarks::Report>& BuildMarks::at(Timestamp time) {
    const auto [known, isNew] = m_reports.try_emplace(time);
    const auto [first, last] = builds().equal_range(time);
    for (auto build = first; isNew && build != last; ++build) {
        // Each by itself, since a later revision would take an earlier one's rows away.
        for (const BuildPart& report : build->second) {
            BuildParts alone;
            loadParts(m_database, {report}, alone);
            known->second.push_back(markedReport(alone.all().front().build));
        }
    }
    return known->second;
}

void BuildMarks::addTo(std::vector<BuildMark>& marks, const QString& laneLabel, Timestamp time) {
    for (const Report& report : at(time)) {
        const BuildMark mark{time, report.digest};
        if ((laneLabel == report.lane || laneLabel.startsWith(report.lane + ": ")) &&
            std::ranges::find(marks, mark) == marks.end())
            marks.push_back(mark);
    }
}

std::vector<BuildMark> BuildMarks::newestOf(const QString& project) {
    constexpr int mostOfALane = 5;
    std::vector<BuildMark> marks;
    QHash<QString, int> taken;
    for (const auto& [time, reports] : builds() | std::views::reverse) {
        if (const Build& build = reports.front().build; build.project == project && taken[build.lane]++ < mostOfALane)
            addTo(marks, build.lane, time);
    }
    return marks;
}

QStringList digestsOf(const Artifact& artifact) {
    QStringList digests;
    QStringList ofRanks;
    for (const ArtifactPart& part : artifact.parts) {
        // A stored digest begins with the project.
        const QString digest = part.digest.section(':', -1);
        if (part.launch.isEmpty())
            digests << digestOfLines({digest});
        else
            ofRanks << part.launch + '\t' + digest;
    }
    if (!ofRanks.isEmpty())
        digests << digestOfLines(ofRanks);
    return digests;
}

} // namespace nightjar

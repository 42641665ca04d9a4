#include "models/core/annotations.h"

#include "models/core/error.h"
#include "models/core/overloaded.h"
#include "models/core/secrets.h"

#include <QUrl>

#include <algorithm>

namespace nightjar {

QString checkedIssueUrl(const QString& text) {
    if (text.trimmed().isEmpty())
        return {};
    const QUrl url(text.trimmed(), QUrl::StrictMode);
    if (!url.isValid() || url.host().isEmpty() || (url.scheme() != "https" && url.scheme() != "http"))
        throw InputError("'" + withoutSecrets(text) +
                         "' is no link to an issue; it must begin with https:// or http://");
    return linkWithoutSecrets(url.toString(QUrl::FullyEncoded));
}

bool Exclusion::hasSameTarget(const Exclusion& other) const {
    return std::tie(lane, buildTime, cell, metric) == std::tie(other.lane, other.buildTime, other.cell, other.metric);
}

QString Exclusion::targetText() const {
    return (metric.isEmpty() ? QString() : metric + " of ") + (cell.isEmpty() ? QString() : cell + " in ") + lane +
           ' ' + dateText(buildTime);
}

QString editText(const Edit& edit) {
    return std::visit(
        Overloaded{[](const TriageEdit& e) { return "triage of " + e.findingId; },
                   [](const SplitEdit& e) { return "splitting off " + e.partId; },
                   [](const ExclusionEdit& e) {
                       return (e.excluded ? "excluding " : "including ") + e.exclusion.targetText();
                   },
                   [](const BaselineEdit& e) {
                       return "accepting the run of " + minuteText(e.runTime) + " as the baseline of " + e.cell;
                   },
                   [](const DateEdit& e) { return "dating " + e.artifactName + " to " + minuteText(e.time); },
                   [](const JoinEdit& e) -> QString {
                       if (e.renames.size() == 1)
                           return "joining " + e.renames.front().from + " to " + e.renames.front().to +
                                  " in every lane";
                       return QString("joining %1 cells to their new names in every lane").arg(e.renames.size());
                   },
                   [](const DirectionEdit& e) { return "setting the direction of " + e.metric; }},
        edit);
}

void Annotations::apply(const Edit& edit) {
    std::visit(Overloaded{[this](const TriageEdit& e) {
                              triage.insert(e.findingId, e.triage);
                              triageScopes.insert(e.findingId, e.scope);
                          },
                          [this](const SplitEdit& e) {
                              splitParts.insert(e.partId);
                              triage.insert(e.partId, e.triage);
                              triageScopes.insert(e.partId, e.scope);
                          },
                          [this](const ExclusionEdit& e) {
                              std::erase_if(exclusions,
                                            [&](const Exclusion& x) { return x.hasSameTarget(e.exclusion); });
                              if (e.excluded)
                                  exclusions.push_back(e.exclusion);
                          },
                          [this](const BaselineEdit& e) { acceptedBaselines.emplace(e.cell, e.runTime); },
                          [this](const DateEdit& e) { artifactTimes.insert(e.artifactName, e.time); },
                          [this](const JoinEdit& e) { join(e); },
                          [this](const DirectionEdit& e) {
                              directions.remove(e.metric);
                              if (e.direction)
                                  directions.insert(e.metric, *e.direction);
                          }},
               edit);
    lastEdit = edit;
}

const Exclusion* Annotations::exclusionOf(const Build& build, const QString& cell, const QString& metric) const {
    const auto found = std::ranges::find_if(exclusions, [&](const Exclusion& x) {
        return x.buildTime == build.generatedAt && x.lane == build.lane && (x.cell.isEmpty() || x.cell == cell) &&
               (x.metric.isEmpty() || x.metric == metric);
    });
    return found == exclusions.end() ? nullptr : &*found;
}

const Metric& Annotations::adjusted(const Metric& metric) const {
    if (!directions.contains(metric.name))
        return metric; // NOLINT(bugprone-return-const-ref-from-parameter): metrics are interned
    Metric own = metric;
    own.direction = directions.value(metric.name);
    if (own.direction == Direction::None)
        own.role = Role::Context;
    else if (own.describesRun() || (own.isFingerprint() && own.isNoisy()))
        own.role = Role::Unknown;
    return intern(own);
}

void Annotations::join(const JoinEdit& edit) {
    QMap<QString, Rename>& known = renames[edit.project];
    for (const Rename& rename : edit.renames) {
        for (Rename& earlier : known) {
            if (earlier.to == rename.from)
                earlier = {earlier.from, rename.to, rename.entry};
        }
        known.insert(rename.from, rename);
        known.remove(rename.to);
        for (Exclusion& exclusion : exclusions) {
            if (exclusion.cell == rename.from &&
                (edit.project.isEmpty() || exclusion.lane.startsWith(edit.project + '/')))
                exclusion.cell = rename.to;
        }
        for (TriageScope& scope : triageScopes) {
            if (scope.cells.contains(rename.from))
                scope.cells << rename.to;
        }
    }
}

QStringList Annotations::withJoinedNames(QStringList cells) const {
    if (renames.isEmpty())
        return cells;
    const QSet<QString> own(cells.begin(), cells.end());
    for (const QMap<QString, Rename>& ofProject : renames) {
        for (const Rename& rename : ofProject) {
            if (own.contains(rename.from) != own.contains(rename.to))
                cells << (own.contains(rename.from) ? rename.to : rename.from);
        }
    }
    cells.removeDuplicates();
    return cells;
}

} // namespace nightjar

#include "models/ingest/import_report.h"

#include "models/core/secrets.h"
#include "models/core/wording.h"

namespace nightjar {

QStringList warningsOf(const StoredBuild& stored, const Build& build) {
    QStringList warnings;
    if (!stored.warning.isEmpty())
        warnings << stored.warning;
    if (build.generatedAt > now() + std::chrono::days(1))
        warnings << "its date, " + dateText(build.generatedAt) +
                        ", is in the future, so it does not count as the latest";
    return warnings;
}

void ImportReport::count(StoreEffect effect, const QString& noun) {
    switch (effect) {
    case StoreEffect::Added:
        ++added;
        ++addedByNoun[noun];
        break;
    case StoreEffect::Joined: ++joined; break;
    case StoreEffect::Revised: ++revised; break;
    case StoreEffect::Unchanged: ++unchanged; break;
    }
}

void ImportReport::merge(const ImportReport& other) {
    for (const auto number : {&ImportReport::added, &ImportReport::joined, &ImportReport::revised,
                              &ImportReport::unchanged, &ImportReport::attached})
        this->*number += other.*number;
    for (const auto& [noun, number] : other.addedByNoun.asKeyValueRange())
        addedByNoun[noun] += number;
    for (const auto list :
         {&ImportReport::ignored, &ImportReport::rejected, &ImportReport::warnings, &ImportReport::waiting})
        (this->*list).insert((this->*list).end(), (other.*list).begin(), (other.*list).end());
    resultLanes << other.resultLanes;
    unassigned.insert(unassigned.end(), other.unassigned.begin(), other.unassigned.end());
    wasUnreachable = wasUnreachable || other.wasUnreachable;
    cancelled = cancelled || other.cancelled;
}

QString ImportReport::additions() const {
    QStringList parts;
    for (const auto& [noun, number] : addedByNoun.asKeyValueRange())
        parts << counted(number, noun);
    if (joined > 0)
        parts << counted(joined, "further part") + " of a build";
    if (attached > 0)
        parts << counted(attached, "matrix file");
    return listed(parts);
}

QString ImportReport::text() const {
    if (cancelled && !changedAnything())
        return "Import cancelled. Nothing was stored.";

    QStringList sentences{additions().isEmpty() ? QString("Nothing added.") : "Added " + additions() + '.'};
    if (revised > 0)
        sentences << QString::number(revised) + " revised.";
    if (unchanged > 0)
        sentences << QString::number(unchanged) + " already stored.";
    if (!rejected.empty())
        sentences << QString::number(rejected.size()) + " rejected.";
    if (!waiting.empty())
        sentences << QString::number(waiting.size()) + " still being written.";
    if (!ignored.empty())
        sentences << counted(std::ssize(ignored), "file") + " ignored.";
    if (!warnings.empty())
        sentences << counted(std::ssize(warnings), "warning") + '.';
    return sentences.join(' ');
}

QStringList ImportReport::remarks() const {
    QStringList lines;
    for (const auto& [label, list] : {std::pair{"rejected ", &rejected},
                                      {"warning: ", &warnings},
                                      {"waiting for ", &waiting},
                                      {"ignored ", &ignored}}) {
        for (const FileRemark& remark : *list)
            lines << label + withoutSecrets(remark.path) + ": " + withoutSecrets(remark.reason);
    }
    return lines;
}

} // namespace nightjar

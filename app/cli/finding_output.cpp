#include "app/cli/finding_output.h"

#include "app/cli/output.h"
#include "models/report/json_reports.h"

namespace nightjar::cli {

void printFinding(const Analysis& analysis, const Finding& finding) {
    const Triage& triage = finding.triage;
    printLine(QStringList{finding.id, kindText(finding.kind), firstSeenText(finding),
                          activityText(finding) + ", " + nameOf(triage.state)}
                  .join("  "));
    const QString note = triage.note.isEmpty() ? QString() : "Note: " + triage.note;
    for (const QString& line :
         QStringList{headlineOf(analysis, finding) + '.'} + sentencesOf(analysis, finding) +
             QStringList{note, triage.owner.isEmpty() ? QString() : "Owner: " + triage.owner, triage.issueUrl}) {
        if (!line.isEmpty())
            printLine("    " + line);
    }
    printLine({});
}

void printEditedFinding(const Context& context, const QString& id) {
    const AnalysisPtr analysis = loadAnalysis(context.databasePath);
    const Finding& finding = requireFinding(*analysis, id);
    if (context.json)
        printJson(findingJson(*analysis, finding));
    else
        printFinding(*analysis, finding);
}

void printDone(const Context& context, const QString& what) {
    if (context.json)
        printJson({{"done", what}});
    else
        printLine("Done: " + what + '.');
}

} // namespace nightjar::cli

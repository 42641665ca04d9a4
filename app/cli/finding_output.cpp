#include "app/cli/finding_output.h"

#include "app/cli/output.h"
#include "models/report/json_reports.h"

namespace nightjar::cli {

void printFinding(const Analysis& analysis, AnyFinding finding) {
    const FindingBrief brief = briefOf(analysis, finding);
    const Triage& triage = brief.triage;
    printLine(
        QStringList{brief.id, kindText(brief.kind), brief.firstSeen, brief.activity + ", " + nameOf(triage.state)}.join(
            "  "));
    const QString note = triage.note.isEmpty() ? QString() : "Note: " + triage.note;
    for (const QString& line :
         QStringList{brief.headline + '.'} + sentencesOf(analysis, finding) + QStringList{note, triage.issueUrl}) {
        if (!line.isEmpty())
            printLine("    " + line);
    }
    printLine({});
}

void printEditedFinding(const Context& context, const QString& id) {
    const AnalysisPtr analysis = loadAnalysis(context.databasePath);
    const AnyFinding finding = requireAnyFinding(*analysis, id);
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

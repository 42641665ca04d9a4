#include "app/cli/artifact_output.h"

#include "app/cli/output.h"
#include "models/report/json_reports.h"

namespace nightjar::cli {

void printArtifacts(const Context& context, const ArtifactList& artifacts) {
    if (context.json) {
        Json list = Json::array();
        for (const Artifact* artifact : artifacts)
            list.push_back(artifactJson(*artifact));
        printJson(list);
        return;
    }
    if (artifacts.empty())
        printLine("There are none.");
    for (const Artifact* artifact : artifacts) {
        const Assessment assessment = assess(*artifact);
        printLine(
            QStringList{artifact->name, dateText(artifact->time), artifact->noun(), artifact->label()}.join("  "));
        for (const QString& line : QStringList{assessment.text()} + assessment.warnings + assessment.notes)
            printLine("    " + line);
        printLine({});
    }
}

} // namespace nightjar::cli

#include "app/cli/import_output.h"

#include "app/cli/output.h"
#include "models/readers/json/json.h"

namespace nightjar::cli {
namespace {

Json remarksJson(const std::vector<FileRemark>& remarks) {
    Json list = Json::array();
    for (const FileRemark& remark : remarks)
        list.push_back({{"path", remark.path.toStdString()}, {"reason", remark.reason}});
    return list;
}

} // namespace

void printImportReport(const Context& context, const ImportReport& report) {
    for (const QString& remark : report.remarks())
        printMessage(remark);
    if (!context.json)
        return printLine(report.text());
    printJson({{"added", report.added},
               {"revised", report.revised},
               {"unchanged", report.unchanged},
               {"attached", report.attached},
               {"ignored", remarksJson(report.ignored)},
               {"rejected", remarksJson(report.rejected)},
               {"warnings", remarksJson(report.warnings)},
               {"waiting", remarksJson(report.waiting)}});
}

} // namespace nightjar::cli

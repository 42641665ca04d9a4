#include "models/report/tables/source_tables.h"

#include "models/ingest/sources.h"
#include "models/ingest/team/triage_exchange.h"

namespace nightjar {
namespace {

TableCell sourceState(const Source& source) {
    if (!isOwnSource(source))
        return {"added by another user or machine; add it again to allow it", Mark::Skip};
    if (!source.problem.isEmpty())
        return {source.problem, Mark::Fail, source.problem};
    return source.checkedAt ? TableCell{"read without a fault", Mark::Pass} : TableCell{"not read yet"};
}

} // namespace

TextTable sourcesTable(const QString& databasePath, const std::vector<Source>& sources) {
    TextTable table{{{"Source"}, {"Project"}, {"Token from"}, {"Shares triage"}, {"Checked"}, {"State"}}};
    for (const Source& source : sources)
        table.rows.push_back({{source.location, Mark::None, source.location},
                              {source.project},
                              {source.tokenVariable},
                              {sharedFileOf(databasePath, source).isEmpty() ? QString() : QString("yes")},
                              {source.checkedAt ? minuteText(*source.checkedAt) : QString()},
                              sourceState(source)});
    return table;
}

TextTable importsTable(const std::vector<PastImport>& imports) {
    TextTable table{{{"Import"}, {"Time"}, {"Project"}, {"Added"}, {"From"}}};
    for (const PastImport& past : imports)
        table.rows.push_back({{QString::number(past.id), Mark::None, {}, static_cast<double>(past.id)},
                              {minuteText(past.time)},
                              {past.project},
                              {past.added, Mark::None, past.added},
                              {past.origin, Mark::None, past.origin}});
    return table;
}

} // namespace nightjar

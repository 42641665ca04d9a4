#include "models/store/edit_row.h"

#include "models/core/overloaded.h"

namespace nightjar {

EditRow rowOfEdit(const Edit& edit) {
    const auto ofFinding = [](const char* action, const QString& id, const auto& e) {
        return EditRow{action, id, nameOf(e.triage.state), e.triage.note, e.triage.issueUrl, {}, e.scope.newest,
                       {},     {}, e.scope.cells,          e.triage.owner};
    };
    return std::visit(
        Overloaded{[&](const TriageEdit& e) { return ofFinding("triage", e.findingId, e); },
                   [&](const SplitEdit& e) { return ofFinding("split", e.partId, e); },
                   [](const ExclusionEdit& e) {
                       const Exclusion& x = e.exclusion;
                       return EditRow{.action = e.excluded ? "exclude" : "include",
                                      .note = x.reason,
                                      .lane = x.lane,
                                      .buildTime = x.buildTime,
                                      .cell = x.cell,
                                      .metric = x.metric};
                   },
                   [](const BaselineEdit& e) {
                       return EditRow{.action = "baseline", .lane = localLane, .buildTime = e.runTime, .cell = e.cell};
                   },
                   [](const DateEdit& e) {
                       return EditRow{.action = "date", .findingId = e.artifactName, .buildTime = e.time};
                   },
                   [](const JoinEdit& e) {
                       EditRow row{.action = "join", .lane = e.project};
                       for (const auto& [from, to, entry] : e.renames)
                           row.cells << from << to << entry;
                       return row;
                   },
                   [](const DirectionEdit& e) {
                       return EditRow{.action = "direction",
                                      .state = e.direction ? nameOf(*e.direction) : QString(),
                                      .metric = e.metric};
                   }},
        edit);
}

Edit editOfRow(const EditRow& row) {
    if (row.action == "triage")
        return TriageEdit{row.findingId, row.triage(), row.scope()};
    if (row.action == "split")
        return SplitEdit{row.findingId, row.triage(), row.scope()};
    if (row.action == "baseline")
        return BaselineEdit{row.cell, row.buildTime.value_or(Timestamp())};
    if (row.action == "date")
        return DateEdit{row.findingId, row.buildTime.value_or(Timestamp())};
    if (row.action == "direction")
        return DirectionEdit{row.metric, fromName<Direction>(row.state)};
    if (row.action == "join") {
        JoinEdit join{row.lane, {}};
        for (qsizetype i = 0; i + 2 < row.cells.size(); i += 3)
            join.renames.push_back({row.cells[i], row.cells[i + 1], row.cells[i + 2]});
        return join;
    }
    return ExclusionEdit{{row.lane, row.buildTime.value_or(Timestamp()), row.cell, row.metric, row.note},
                         row.action == "exclude"};
}

} // namespace nightjar

#pragma once

#include "models/core/annotations.h"

namespace nightjar {

/// A row of `edits`. Each action uses some of the columns.
struct EditRow {
    QString action;
    QString findingId{};
    QString state{};
    QString note{};
    QString issueUrl{};
    QString lane{};
    std::optional<Timestamp> buildTime{};
    QString cell{};
    QString metric{};
    QStringList cells{};
    QString owner{};

    bool isOfFinding() const { return action == "triage" || action == "split"; }
    bool isExclusion() const { return action == "exclude" || action == "include"; }
    Triage triage() const { return {fromName<TriageState>(state).value_or(TriageState::Open), note, issueUrl, owner}; }
    TriageScope scope() const { return {buildTime.value_or(Timestamp()), cells}; }
};

EditRow rowOfEdit(const Edit& edit);
Edit editOfRow(const EditRow& row);

} // namespace nightjar

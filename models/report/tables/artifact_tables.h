#pragma once

#include "models/analysis/selector.h"
#include "models/report/tables/text_table.h"

namespace nightjar {

/// A row for each, in the order given.
TextTable artifactHistoryTable(const ArtifactList& artifacts);

/// Points x sweeps.
TextTable pointHistoryTable(const ArtifactList& sweeps, const Filter& filter);

TextTable sweepDiffTable(const Artifact& before, const Artifact& after);

using CaseList = std::vector<const CheckCase*>;

/// A row for each, in the order given.
TextTable checkCasesTable(const CaseList& cases);

/// The timed cases that have axes, with TP across and the other axes down. Empty if there are none.
TextTable checkMatrixTable(const KernelCheck& check);

} // namespace nightjar

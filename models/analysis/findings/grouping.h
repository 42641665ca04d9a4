#pragma once

#include "models/analysis/findings/finding.h"

namespace nightjar {

/// One finding for each kind and first build.
std::vector<Finding> groupChanges(std::vector<Change> changes);

/// Orders the items, and takes the finding's episode from them. Call after changing a finding's items.
void arrangeItems(Finding& finding);

/// The items that a headline speaks of: each cell's most telling one, grouped by metric. While a finding is active,
/// cells that have recovered are left out.
std::vector<std::vector<const FindingItem*>> leadItems(const Finding& finding);

/// Active before recovered, problems before other news, open before triaged, and steady work before start-up and wall
/// clock; then by kind, the gate and artifacts before other lanes, the confirmed first, and by size.
void sortByUrgency(std::vector<Finding>& findings);

} // namespace nightjar

#pragma once

#include "runner/protocol/messages.h"
#include "runner/workloads/catalog.h"

namespace nightjar::runner {

/// This rank's part in all trials of a cell. Rank 0 sends the results.
void run_job(const Job& job, const Cell& cell, const Inventory& inventory);

} // namespace nightjar::runner

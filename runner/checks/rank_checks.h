#pragma once

#include "runner/checks/checksum_ledger.h"
#include "runner/protocol/messages.h"
#include "runner/ranks/world.h"

// All ranks call these together, with pages of the same labels, and all get the same answer. Damage spreads from rank
// to rank through the collectives, so a failure names the earliest entry on any rank, and only then the lowest rank.

namespace nightjar::runner {

Check check_finite(World& world, const LedgerPage& page);

struct PageComparison {
    Check check;
    int ranks_that_differ = 0;
};

/// `subject` names the two runs that the pages come from, such as "The two passes".
PageComparison compare_pages(World& world, std::string name, std::string_view subject, const LedgerPage& first,
                             const LedgerPage& second);

/// The fingerprints of all ranks in one.
double joint_fingerprint(World& world, const Fingerprint& mine);

} // namespace nightjar::runner

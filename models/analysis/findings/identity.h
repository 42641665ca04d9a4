#pragma once

#include "models/analysis/findings/finding.h"

namespace nightjar {

/// Applies the user's splits to one lane's findings, then gives each the id and triage of the anchor that it continues,
/// or a new id. `ran` is the lane's builds, by which a move is counted.
void identifyFindings(std::vector<Finding>& findings, const BuildList& ran, const Annotations& annotations);

/// Of the findings in the anchor's lane, the one that it would be matched with, or null.
const Finding* findingAt(const std::vector<Finding>& findings, const BuildList& ran, const FindingAnchor& anchor);

/// The anchor of the finding that these cells would become. Throws InputError unless they are some, but not all, of
/// the finding's cells.
FindingAnchor partAnchor(const Finding& finding, const QStringList& cells, const Annotations& annotations);

} // namespace nightjar

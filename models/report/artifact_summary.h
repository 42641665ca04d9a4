#pragma once

#include "models/analysis/analysis.h"
#include "models/core/artifact.h"
#include "models/report/document.h"

namespace nightjar {

/// Every case in a table for each section, then in full those that fail or differ.
void addCheckEvidence(doc::Document& out, const KernelCheck& check);

/// One case in full: what was seen, the diagnosis and the launch configurations.
void addCaseDetails(doc::Document& out, const CheckCase& one);

/// For an issue, with its finding if it has one.
doc::Document summariseArtifact(const Analysis& analysis, const Artifact& artifact);

/// For the inspector.
doc::Document artifactDetails(const Analysis& analysis, const Artifact& artifact);

} // namespace nightjar

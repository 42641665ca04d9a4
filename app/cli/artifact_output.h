#pragma once

#include "app/cli/command.h"
#include "models/core/artifact.h"

namespace nightjar::cli {

void printArtifacts(const Context& context, const ArtifactList& artifacts);

} // namespace nightjar::cli

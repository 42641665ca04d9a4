#pragma once

#include "models/domain/build.h"
#include "models/formats/json.h"

// The JSON that scripts rely on. Keys may be added, and never renamed or removed.
namespace nightjar {

Json buildJson(const Build& build);

} // namespace nightjar

#pragma once

#include "models/core/build.h"

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

/// Among a local run's identifiers, if its backend was asked for by name and was not merely the best there was.
inline constexpr QLatin1String namedBackendKey("named_backend");

struct NightlyReport {
    Build build;
    QStringList warnings; ///< oddities that did not stop the reading
};

/// True also for a report that has lost one of its main keys, so that it is called damaged rather than unknown.
bool isNightlyReport(const nlohmann::ordered_json& document);

/// Throws InputError, naming the field.
NightlyReport readNightlyReport(const nlohmann::ordered_json& document);

} // namespace nightjar

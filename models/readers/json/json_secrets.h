#pragma once

#include "models/core/secrets.h"

#include <optional>
#include <string>
#include <string_view>

namespace nightjar {

/// The same JSON text, byte for byte, but for the secrets in its strings; nothing if it has none. A secret that the
/// text announces in one place is hidden in all, and added to `known`.
std::optional<std::string> hideSecretsInJson(std::string_view text, Secrets& known);
std::optional<std::string> hideSecretsInJson(std::string_view text);

} // namespace nightjar

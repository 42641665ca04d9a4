#pragma once

#include "models/core/artifact.h"
#include "models/readers/json/json_field.h"

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

/// The keys that RL-Kernel's artifacts have in common, and the runner's `local`. Throws InputError.
Provenance readProvenance(const JsonField& root);

bool isParityReport(const nlohmann::ordered_json& document);
bool isParityRankFile(const nlohmann::ordered_json& document);

/// These throw InputError, naming the key.
ParitySweep readParityReport(const nlohmann::ordered_json& document);
RankFile readRankFile(const nlohmann::ordered_json& document);

bool isKernelCheck(const nlohmann::ordered_json& document);

/// Throws InputError, naming the key.
KernelCheck readKernelCheck(const nlohmann::ordered_json& document);

/// Nothing unless it is one of RL-Kernel's kinds of evidence. No key is required, so it never throws.
std::optional<OtherArtifact> readOtherArtifact(const nlohmann::ordered_json& document);

/// What `key: value` says about passing, where it says anything.
std::optional<bool> statedOutcome(std::string_view key, const nlohmann::ordered_json& value);

/// The lines of `sha256sum` as a JSON text that readOtherArtifact() knows. Nothing if it is anything else.
std::optional<std::string> checksumListAsJson(const QByteArray& text);

} // namespace nightjar

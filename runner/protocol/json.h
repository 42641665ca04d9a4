#pragma once

#include "runner/base/json.h"
#include "runner/protocol/messages.h"

namespace nightjar::runner {

inline Json value_json(const Observation& observation) {
    return std::visit([](const auto& value) { return Json(value); }, observation.value);
}

inline void to_json(Json& json, const DeviceInfo& device) {
    json = {{"name", device.name}, {"memory_bytes", device.memory_bytes}};
}

} // namespace nightjar::runner

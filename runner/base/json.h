#pragma once

#include "runner/base/vocabulary.h"

#include <nlohmann/json.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// Slow to compile: include it from source files only.

namespace nightjar::runner {

using Json = nlohmann::ordered_json;

template <NamedEnum Enum>
Enum enum_from_json(const Json& json) {
    if (const auto value = from_name<Enum>(json.get<std::string>()))
        return *value;
    throw std::invalid_argument("unknown name " + json.dump());
}

template <NamedEnum Enum>
Json name_or_null(const std::optional<Enum>& value) {
    return value ? Json(name_of(*value)) : Json();
}

template <NamedEnum Enum>
std::optional<Enum> enum_or_nothing(const Json& json) {
    return json.is_null() ? std::nullopt : std::optional(enum_from_json<Enum>(json));
}

template <NamedEnum Enum>
Json names_json(const std::vector<Enum>& values) {
    Json names = Json::array();
    for (const Enum value : values)
        names.push_back(name_of(value));
    return names;
}

template <typename Value>
Json value_or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

/// Text from drivers and file names need not be UTF-8, and must not cost us the report.
inline std::string json_text(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace nightjar::runner

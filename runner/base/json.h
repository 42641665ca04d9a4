#pragma once

#include "runner/base/vocabulary.h"

#include <nlohmann/json.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <variant>

// Slow to compile: include it from source files only.

template <nightjar::runner::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
    static void to_json(auto& json, Enum value) { json = nightjar::runner::name_of(value); }

    static void from_json(const auto& json, Enum& value) {
        const auto named = nightjar::runner::from_name<Enum>(json.template get<std::string>());
        if (!named)
            throw std::invalid_argument("unknown name " + json.dump());
        value = *named;
    }
};

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(auto& json, const std::optional<Value>& value) {
        if (value)
            json = *value;
        else
            json = nullptr;
    }

    static void from_json(const auto& json, std::optional<Value>& value) {
        value = json.is_null() ? std::nullopt : std::optional(json.template get<Value>());
    }
};

template <>
struct nlohmann::adl_serializer<std::variant<std::string, bool>> {
    using Value = std::variant<std::string, bool>;

    static void to_json(auto& json, const Value& value) {
        std::visit([&json](const auto& content) { json = content; }, value);
    }

    static void from_json(const auto& json, Value& value) {
        value = json.is_boolean() ? Value(json.template get<bool>()) : Value(json.template get<std::string>());
    }
};

namespace nightjar::runner {

using Json = nlohmann::ordered_json;

/// Text from drivers and file names need not be UTF-8, and must not cost us the report.
inline std::string json_text(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace nightjar::runner

#pragma once

#include <QString>

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

/// An empty QString means "unknown" throughout the domain, and is written as null.
template <>
struct nlohmann::adl_serializer<QString> {
    template <typename Json>
    static void to_json(Json& json, const QString& text) {
        json = text.isEmpty() ? Json() : Json(text.toStdString());
    }
    template <typename Json>
    static void from_json(const Json& json, QString& text) {
        text = json.is_null() ? QString() : QString::fromStdString(json.template get<std::string>());
    }
};

template <>
struct nlohmann::adl_serializer<std::optional<double>> {
    template <typename Json>
    static void to_json(Json& json, const std::optional<double>& value) {
        // JSON has no such numbers, and null would say that nothing was measured.
        if (value && !std::isfinite(*value))
            json = std::isnan(*value) ? "NaN" : *value > 0 ? "Infinity" : "-Infinity";
        else
            json = value ? Json(*value) : Json();
    }
};

namespace nightjar {

/// Keeps keys in the order they were written.
using Json = nlohmann::ordered_json;

} // namespace nightjar

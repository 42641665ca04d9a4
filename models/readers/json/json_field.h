#pragma once

#include <QMap>
#include <QStringList>

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace nightjar {

/// A place in a document that knows its own path, so that every InputError names it: "entries[3].verdict: ...".
/// A missing key, a null and a NaN are all absent. A field must not outlive the field that it came from.
class JsonField {
public:
    explicit JsonField(const nlohmann::ordered_json& root) : m_value(&root) {}

    JsonField operator[](std::string_view key) const&;
    JsonField operator[](std::string_view key) const&& = delete;

    bool isAbsent() const;
    bool isArray() const;
    bool isObject() const;
    bool isText() const;
    /// Also "true" and "false" in quotes.
    bool isBoolean() const;
    QString key() const;
    /// Throws if absent.
    const JsonField& required() const;

    /// These give nothing when absent, and throw when the type is wrong.
    std::vector<JsonField> items() const;
    std::vector<JsonField> members() const;
    QString text() const;
    QStringList texts() const; ///< an array of strings, or one string
    QMap<QString, QString> textMap() const;
    std::optional<double> number() const;    ///< also in quotes; NaN and infinities give nothing
    std::optional<double> anyNumber() const; ///< NaN and infinities too
    std::optional<int> count() const;
    std::optional<bool> boolean() const;

    [[noreturn]] void fail(const QString& cause) const;
    /// Throws "<path>: expected <what>, found <the value>".
    [[noreturn]] void failExpecting(const QString& what) const;

private:
    JsonField(const nlohmann::ordered_json* value, const JsonField* parent, std::string_view key, int index);
    QString path() const;

    const nlohmann::ordered_json* m_value = nullptr;
    const JsonField* m_parent = nullptr;
    std::string_view m_key;
    int m_index = -1;
};

} // namespace nightjar

#include "models/readers/json/json_field.h"

#include "models/core/error.h"
#include "models/readers/json/json.h"

#include <cmath>
#include <limits>

namespace nightjar {

JsonField::JsonField(const Json* value, const JsonField* parent, std::string_view key, int index)
    : m_value(value), m_parent(parent), m_key(key), m_index(index) {}

JsonField JsonField::operator[](std::string_view key) const& {
    if (isAbsent())
        return {nullptr, this, key, -1};
    if (!m_value->is_object())
        failExpecting("an object");
    const auto found = m_value->find(key);
    return {found == m_value->end() ? nullptr : &*found, this, key, -1};
}

bool JsonField::isAbsent() const {
    return m_value == nullptr || m_value->is_null() ||
           (m_value->is_number_float() && !std::isfinite(m_value->get<double>()));
}

bool JsonField::isArray() const {
    return !isAbsent() && m_value->is_array();
}

bool JsonField::isObject() const {
    return !isAbsent() && m_value->is_object();
}

bool JsonField::isText() const {
    return !isAbsent() && m_value->is_string();
}

bool JsonField::isBoolean() const {
    return isText() ? text().toLower() == "true" || text().toLower() == "false" : !isAbsent() && m_value->is_boolean();
}

QString JsonField::key() const {
    return QString::fromUtf8(m_key.data(), static_cast<qsizetype>(m_key.size()));
}

const JsonField& JsonField::required() const {
    if (isAbsent())
        fail(m_value == nullptr ? "is missing" : "is null");
    return *this;
}

std::vector<JsonField> JsonField::items() const {
    std::vector<JsonField> fields;
    if (isAbsent())
        return fields;
    if (!isArray())
        failExpecting("an array");
    for (const Json& item : *m_value)
        fields.push_back({&item, this, {}, static_cast<int>(fields.size())});
    return fields;
}

std::vector<JsonField> JsonField::members() const {
    std::vector<JsonField> fields;
    if (isAbsent())
        return fields;
    if (!m_value->is_object())
        failExpecting("an object");
    for (const auto& [name, member] : m_value->get_ref<const Json::object_t&>())
        fields.push_back({&member, this, name, -1});
    return fields;
}

QString JsonField::text() const {
    if (isAbsent())
        return {};
    // A whole number has one spelling. A fraction does not: version 7.10 would come back as "7.1".
    if (m_value->is_number_integer())
        return QString::fromStdString(m_value->dump());
    if (!m_value->is_string())
        failExpecting("text in quotes");
    return QString::fromStdString(m_value->get_ref<const std::string&>());
}

QStringList JsonField::texts() const {
    if (!isArray())
        return isAbsent() ? QStringList() : QStringList{text()};
    QStringList list;
    for (const JsonField& item : items())
        list << item.text();
    return list;
}

QMap<QString, QString> JsonField::textMap() const {
    QMap<QString, QString> map;
    for (const JsonField& member : members()) {
        const bool isPlain = member.isAbsent() || member.isText();
        map.insert(member.key(), isPlain ? member.text() : QString::fromStdString(member.m_value->dump()));
    }
    return map;
}

std::optional<double> JsonField::number() const {
    const auto value = anyNumber();
    return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<double> JsonField::anyNumber() const {
    if (m_value == nullptr || m_value->is_null())
        return std::nullopt;
    if (m_value->is_number())
        return m_value->get<double>();
    if (m_value->is_string()) {
        bool isNumber = false;
        const double value = text().replace("Infinity", "inf", Qt::CaseInsensitive).toDouble(&isNumber);
        if (isNumber)
            return value;
    }
    failExpecting("a number");
}

std::optional<int> JsonField::count() const {
    const auto value = number();
    if (!value)
        return std::nullopt;
    if (*value < 0 || *value != std::trunc(*value) || *value > std::numeric_limits<int>::max())
        failExpecting("a whole number, not below zero");
    return static_cast<int>(*value);
}

std::optional<bool> JsonField::boolean() const {
    if (isAbsent())
        return std::nullopt;
    if (!isBoolean())
        failExpecting("true or false");
    return isText() ? text().toLower() == "true" : m_value->get<bool>();
}

void JsonField::fail(const QString& cause) const {
    throw InputError(m_parent == nullptr ? cause : path() + ": " + cause);
}

void JsonField::failExpecting(const QString& what) const {
    constexpr qsizetype shownCharacters = 60;
    QString found = m_value == nullptr ? "nothing" : QString::fromStdString(m_value->dump());
    if (found.size() > shownCharacters)
        found = found.left(shownCharacters) + "…";
    fail("expected " + what + ", found " + found);
}

QString JsonField::path() const {
    if (m_parent == nullptr)
        return {};
    const QString above = m_parent->path();
    if (m_index >= 0)
        return above + '[' + QString::number(m_index) + ']';
    return above.isEmpty() ? key() : above + '.' + key();
}

} // namespace nightjar

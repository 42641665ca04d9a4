#include "models/readers/json/json_secrets.h"

#include "models/readers/json/json.h"

#include <QRegularExpression>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace nightjar {
namespace {

using namespace std::string_view_literals;

/// Past the quote that closes the string which opens at `start`.
std::size_t endOfJsonString(std::string_view text, std::size_t start) {
    std::size_t at = start + 1;
    while (at < text.size() && text[at] != '"')
        at += text[at] == '\\' ? 2 : 1;
    return std::min(at + 1, text.size());
}

QString textOfJsonString(std::string_view quoted) {
    if (quoted.size() >= 2 && quoted.find('\\') == std::string_view::npos)
        return QString::fromUtf8(QByteArrayView(quoted.substr(1, quoted.size() - 2)));
    const Json value = Json::parse(quoted, nullptr, false);
    return value.is_string() ? value.get<QString>() : QString();
}

/// Their values give a document its meaning, and a password such as "small" must not take that away.
bool isKeyOfStructure(std::string_view quotedKey) {
    constexpr std::array keys{R"("entry")"sv,   R"("cell")"sv, R"("name")"sv,         R"("metric")"sv,
                              R"("verdict")"sv, R"("lane")"sv, R"("backend")"sv,      R"("vendor")"sv,
                              R"("scale")"sv,   R"("kind")"sv, R"("generated_at")"sv, R"("policy")"sv,
                              R"("outcome")"sv};
    return std::ranges::find(keys, quotedKey) != keys.end();
}

/// Calls `visit` with each string that is a value, and the string that names it, both with their quotes. That is its
/// key, the flag before it in a list, or the name in {"name": ..., "value": ...}.
template <typename Visit>
void forEachNamedString(std::string_view text, const Visit& visit) {
    std::string_view name;
    std::string_view statedName;
    for (std::size_t start = text.find('"'); start != std::string_view::npos;) {
        std::size_t end = endOfJsonString(text, start);
        const std::string_view quoted = text.substr(start, end - start);
        while (end < text.size() && text[end] <= ' ' && text[end] > 0)
            ++end;
        if (end < text.size() && text[end] == ':') {
            name = quoted == R"("value")" && !statedName.empty() ? statedName : quoted;
            statedName = {};
        } else {
            visit(name, quoted);
            statedName = name == R"("name")" || name == R"("key")" ? quoted : std::string_view();
            name = quoted.starts_with(R"("--)") ? quoted : std::string_view();
        }
        // A name does not reach past a number, or into a list.
        start = text.find('"', end);
        if (start != std::string_view::npos &&
            text.substr(end, start - end).find_first_not_of(":, \t\r\n") != std::string_view::npos)
            name = statedName = {};
    }
}

} // namespace

std::optional<std::string> hideSecretsInJson(std::string_view text, Secrets& known) {
    // Every imported document passes through here, and its rows repeat the same few keys.
    std::unordered_map<std::string_view, bool> names;
    const auto isSecret = [&](std::string_view name, const QString& value) {
        const auto [entry, isNew] = names.try_emplace(name);
        if (isNew)
            entry->second = !name.empty() && isSecretName(textOfJsonString(name));
        return entry->second && couldBeSecret(value);
    };
    const auto shownFor = [&](std::string_view name, const QString& value) -> QString {
        if (isKeyOfStructure(name))
            return nameWithoutSecrets(value);
        return isSecret(name, value) ? hiddenMark : known.hide(value);
    };
    bool hasAny = false;
    forEachNamedString(text, [&](std::string_view name, std::string_view quoted) {
        // The variables of a local run, whose values may hold spaces and commas.
        static const QRegularExpression betweenVariables(R"(, (?=[A-Za-z_]\w*=|libraries /))");
        const QString value = textOfJsonString(quoted);
        if (shownFor(name, value) == value)
            return;
        if (isSecret(name, value))
            known.remember(value);
        else
            known.learn(name == R"("environment")" ? value.split(betweenVariables) : QStringList{value});
        hasAny = true;
    });
    if (!hasAny)
        return std::nullopt;

    std::string hidden;
    const char* copied = text.data();
    forEachNamedString(text, [&](std::string_view name, std::string_view quoted) {
        const QString value = textOfJsonString(quoted);
        if (const QString shown = shownFor(name, value); shown != value) {
            hidden.append(copied, static_cast<std::size_t>(quoted.data() - copied)).append(Json(shown).dump());
            copied = quoted.data() + quoted.size();
        }
    });
    return hidden.append(copied, text.data() + text.size());
}

std::optional<std::string> hideSecretsInJson(std::string_view text) {
    Secrets known;
    return hideSecretsInJson(text, known);
}

} // namespace nightjar

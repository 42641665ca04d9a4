#include "models/readers/json/json_parser.h"

#include "models/core/error.h"
#include "models/readers/json/document_builder.h"
#include "models/readers/json/json.h"

#include <QByteArray>

#include <openssl/sha.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace nightjar {
namespace {

enum class Substitute { Quoted, Marked, ZeroOfSameLength };

std::string replaceBareConstants(std::string_view text, Substitute substitute) {
    static constexpr std::array<std::string_view, 3> constants{"NaN", "Infinity", "-Infinity"};
    std::string replaced;
    replaced.reserve(text.size());
    bool inString = false;
    while (!text.empty()) {
        const auto startsText = [&](std::string_view constant) { return text.starts_with(constant); };
        const auto constant = inString ? constants.end() : std::ranges::find_if(constants, startsText);
        if (constant != constants.end()) {
            if (substitute == Substitute::ZeroOfSameLength)
                replaced += '0' + std::string(constant->size() - 1, ' ');
            else
                replaced.append(substitute == Substitute::Marked ? R"("\u0000)" : "\"").append(*constant) += '"';
            text.remove_prefix(constant->size());
            continue;
        }
        inString ^= text.front() == '"';
        const std::string_view taken = text.substr(0, inString && text.front() == '\\' ? 2 : 1);
        replaced += taken;
        text.remove_prefix(taken.size());
    }
    return replaced;
}

[[noreturn]] void throwSyntaxError(const JsonPiece& piece) {
    DocumentBuilder finder;
    Json::sax_parse(replaceBareConstants(piece.text, Substitute::ZeroOfSameLength), &finder);

    TextPosition position = piece.start;
    position.advance(std::string_view(piece.text).substr(0, std::max<std::size_t>(finder.bytesRead, 1) - 1));
    if (finder.bytesRead > piece.text.size() && piece.text.starts_with('{'))
        throw InputError(position.text() + ": the file ends in the middle of a document; it may be cut short");

    // The library's text begins with its error number and a position counted from the piece, not the file.
    const auto dash = finder.message.indexOf(" - ");
    const QString cause = dash >= 0 ? finder.message.mid(dash + 3) : finder.message.section("] ", 1);
    throw InputError(position.text() + ": not valid JSON: " + cause.section("; last read", 0, 0).left(200));
}

bool isNotFinite(const Json& value) {
    if (const auto* text = value.get_ptr<const std::string*>())
        return *text == "NaN" || *text == "Infinity" || *text == "-Infinity";
    return value.is_number_float() && !std::isfinite(value.get<double>());
}

void appendCanonicalText(std::string_view text, std::string& out) {
    out += std::to_string(text.size());
    out += ':';
    out += text;
}

void appendCanonical(const Json& value, std::string& out) {
    constexpr double largestExactInteger = 0x1p53;
    if (value.is_object()) {
        std::vector<const Json::object_t::value_type*> members;
        for (const auto& member : value.get_ref<const Json::object_t&>())
            members.push_back(&member);
        std::ranges::sort(members, [](const auto* a, const auto* b) { return a->first < b->first; });
        out += '{';
        for (const auto* member : members) {
            appendCanonicalText(member->first, out);
            appendCanonical(member->second, out);
        }
        out += '}';
    } else if (value.is_array()) {
        out += '[';
        for (const Json& item : value)
            appendCanonical(item, out);
        out += ']';
    } else if (isNotFinite(value)) {
        out += "(null)"; // stored digests were taken so, and an export, which quotes them, is no new revision
    } else if (value.is_string()) {
        appendCanonicalText(value.get_ref<const std::string&>(), out);
    } else if (value.is_number_float() || (value.is_number() && std::abs(value.get<double>()) < largestExactInteger)) {
        // Tools such as jq rewrite 8.0 as 8, which is no new revision.
        const auto bytes = std::bit_cast<std::array<char, sizeof(double)>>(value.get<double>());
        out += '#';
        out.append(bytes.data(), bytes.size());
    } else {
        out += '(' + value.dump() + ')';
    }
}

} // namespace

Json parseJson(const JsonPiece& piece) {
    if (DocumentBuilder builder; Json::sax_parse(piece.text, &builder))
        return builder.takeDocument();
    if (DocumentBuilder builder; Json::sax_parse(replaceBareConstants(piece.text, Substitute::Marked), &builder))
        return builder.takeDocument();
    throwSyntaxError(piece);
}

std::string strictJsonText(std::string_view text) {
    return replaceBareConstants(text, Substitute::Quoted);
}

std::string contentDigest(const Json& document) {
    std::string canonical;
    appendCanonical(document, canonical);
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(canonical.data()), canonical.size(), digest.data());
    return QByteArrayView(digest).toByteArray().toHex().toStdString();
}

} // namespace nightjar

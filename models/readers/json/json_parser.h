#pragma once

#include "models/readers/json/json_splitter.h"

#include <nlohmann/json_fwd.hpp>

namespace nightjar {

/// Python's bare NaN and Infinity become those numbers. Throws InputError, naming the line and column in the file.
nlohmann::ordered_json parseJson(const JsonPiece& piece);

/// The same text, with Python's bare NaN and Infinity in quotes.
std::string strictJsonText(std::string_view text);

/// SHA-256 in hex of what a document says, whatever its white space, key order and spelling of numbers.
std::string contentDigest(const nlohmann::ordered_json& document);

} // namespace nightjar

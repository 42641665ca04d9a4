#pragma once

#include "models/readers/json/json.h"

#include <unordered_map>

namespace nightjar {

/// Builds a document from the parser's events, and keeps the first error with its position.
///
/// The library's own builder copies an ordered object's members, with all that lies under them, each time the object
/// grows, and searches all of them for each new key. This one makes each container once, at its final size.
class DocumentBuilder final : public nlohmann::json_sax<Json> {
public:
    bool null() override { return add(nullptr); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(number_integer_t value) override { return add(value); }
    bool number_unsigned(number_unsigned_t value) override { return add(value); }
    bool number_float(number_float_t value, const string_t&) override { return add(value); }
    /// The parser knows no NaN or Infinity, so they come as text behind a NUL.
    bool string(string_t& value) override {
        const bool isMarked = value.starts_with('\0') && (value.ends_with("NaN") || value.ends_with("Infinity"));
        return isMarked ? add(std::strtod(&value[1], nullptr)) : add(value);
    }
    bool binary(binary_t&) override { return false; }
    bool start_object(std::size_t) override { return open(); }
    bool start_array(std::size_t) override { return open(); }

    bool key(string_t& name) override {
        m_keys.push_back(name);
        return true;
    }

    bool end_array() override {
        const auto first = close();
        Json::array_t items(std::make_move_iterator(first), std::make_move_iterator(m_values.end()));
        m_values.erase(first, m_values.end());
        return add(std::move(items));
    }

    /// Of two members with one key, the first gives the place and the last the value, as in Python.
    bool end_object() override {
        constexpr std::ptrdiff_t mostToSearch = 64;
        const auto first = close();
        const auto count = m_values.end() - first;
        Json::object_t members;
        members.reserve(static_cast<std::size_t>(count));
        std::unordered_map<std::string, std::ptrdiff_t> places;
        auto name = m_keys.end() - count;
        for (auto value = first; value != m_values.end(); ++value, ++name) {
            const auto place = count <= mostToSearch
                                   ? members.find(*name)
                                   : members.begin() + places.try_emplace(*name, std::ssize(members)).first->second;
            if (place == members.end())
                members.emplace_back(std::move(*name), std::move(*value));
            else
                place->second = std::move(*value);
        }
        m_keys.erase(m_keys.end() - count, m_keys.end());
        m_values.erase(first, m_values.end());
        return add(std::move(members));
    }

    bool parse_error(std::size_t position, const std::string&, const Json::exception& error) override {
        bytesRead = position;
        message = QString::fromUtf8(error.what());
        return false;
    }

    Json takeDocument() { return std::move(m_values.at(0)); }

    std::size_t bytesRead = 0;
    QString message;

private:
    template <typename Value>
    bool add(Value&& value) {
        m_values.emplace_back(std::forward<Value>(value));
        return true;
    }

    bool open() {
        m_starts.push_back(std::ssize(m_values));
        return true;
    }

    std::vector<Json>::iterator close() {
        const std::ptrdiff_t start = m_starts.back();
        m_starts.pop_back();
        return m_values.begin() + start;
    }

    std::vector<Json> m_values; ///< of all containers that are still open
    std::vector<std::string> m_keys;
    std::vector<std::ptrdiff_t> m_starts;
};

} // namespace nightjar

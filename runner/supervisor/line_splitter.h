#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace nightjar::runner {

using LineHandler = std::function<void(std::string_view line)>;

/// Cuts a byte stream into its non-empty lines. An overlong one comes in pieces, so that memory stays bounded.
class LineSplitter {
public:
    static constexpr std::size_t longest_line = std::size_t{1} << 16U;

    explicit LineSplitter(LineHandler on_line) : m_on_line(std::move(on_line)) {}

    void feed(std::string_view bytes) {
        for (const char byte : bytes) {
            if (byte != '\n')
                m_line.push_back(byte);
            if (byte == '\n' || m_line.size() == longest_line)
                flush();
        }
    }

    void flush() {
        if (!m_line.empty())
            m_on_line(std::exchange(m_line, {}));
    }

private:
    LineHandler m_on_line;
    std::string m_line;
};

} // namespace nightjar::runner

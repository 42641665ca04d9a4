#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace nightjar::runner {

/// Errors are ignored: a reader that went away must not cost us the report.
inline void write_line(std::FILE* stream, std::string_view text) {
    const std::string line = std::string(text) + '\n';
    std::fwrite(line.data(), 1, line.size(), stream);
    std::fflush(stream);
}

inline void print_line(std::string_view text) {
    write_line(stdout, text);
}

inline void log_line(std::string_view text) {
    write_line(stderr, text);
}

} // namespace nightjar::runner

#pragma once

#include "runner/protocol/messages.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nightjar::runner {

/// One line of JSON, without its newline. A metric that is not finite arrives as NaN.
std::string encode_message(const Message& message);

/// Nothing unless the line is a whole, valid message: drivers and libraries print to the same stream.
std::optional<Message> decode_message(std::string_view line);

std::string encode_job(const Job& job);

/// Throws if the text is not a job.
Job decode_job(std::string_view text);

// A launcher passes on at most 4096 bytes of one rank at a time, and other ranks' lines may come in between. So a long
// line, such as a case with a mismatch map, travels as several short ones. Only rank 0 has long lines.

inline constexpr std::size_t piece_bytes = 2048;
inline constexpr std::string_view piece_mark = "nightjar-piece:";
inline constexpr std::string_view last_piece_mark = "nightjar-last-piece:";

inline std::vector<std::string> cut_into_pieces(std::string_view line) {
    if (line.size() <= piece_bytes)
        return {std::string(line)};
    std::vector<std::string> pieces;
    for (; line.size() > piece_bytes; line.remove_prefix(piece_bytes))
        pieces.emplace_back(piece_mark).append(line.substr(0, piece_bytes));
    pieces.emplace_back(last_piece_mark).append(line);
    return pieces;
}

class PieceJoiner {
public:
    /// The whole line once its last piece has come. A line that is no piece is whole already.
    std::optional<std::string> take(std::string_view line) {
        if (line.starts_with(piece_mark)) {
            m_start.append(line.substr(piece_mark.size()));
            return std::nullopt;
        }
        if (line.starts_with(last_piece_mark))
            return std::exchange(m_start, {}).append(line.substr(last_piece_mark.size()));
        return std::string(line);
    }

private:
    std::string m_start;
};

} // namespace nightjar::runner

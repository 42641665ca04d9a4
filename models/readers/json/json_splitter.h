#pragma once

#include <QString>
#include <QStringConverter>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

class QIODevice;

namespace nightjar {

struct TextPosition {
    qint64 line = 1;
    qint64 column = 1;

    void advance(std::string_view text);
    /// "line 3, column 14"
    QString text() const;
};

/// The unparsed UTF-8 text of one top-level value, or of one item of a top-level array.
struct JsonPiece {
    std::string text;
    TextPosition start;
};

/// Cuts a stream into pieces, so that years of history are parsed a night at a time. It takes arrays, JSON Lines and
/// concatenated documents, in UTF-8 or in UTF-16 with a byte-order mark. It checks only what lies between pieces.
class JsonSplitter {
public:
    static constexpr int maximumDepth = 64;

    explicit JsonSplitter(QIODevice& input, qint64 chunkBytes = 1 << 18);

    /// From now on, lines between documents that are no JSON are given to `onLine`, and are no fault.
    void skipLogLines(std::function<void(const JsonPiece&)> onLine) { m_onLogLine = std::move(onLine); }

    /// Nothing at the end of the stream. Throws InputError, naming the line and column.
    std::optional<JsonPiece> next();

private:
    enum class State { BetweenDocuments, BeforeFirstItem, AfterItem };

    bool refill();
    std::string_view lookAhead();
    bool skipLogLine();
    std::optional<char> peekPastSpace();
    void consume(std::size_t bytes);
    JsonPiece readValue();
    [[noreturn]] void fail(const QString& cause) const;

    QIODevice& m_input;
    qint64 m_chunkBytes;
    bool m_encodingKnown = false;
    std::optional<QStringDecoder> m_utf16;
    QStringEncoder m_utf8{QStringEncoder::Utf8}; ///< has state, since a chunk may end inside a surrogate pair
    std::string m_buffer;
    std::size_t m_offset = 0;
    qint64 m_bytesRead = 0;
    TextPosition m_position;
    State m_state = State::BetweenDocuments;
    std::function<void(const JsonPiece&)> m_onLogLine;
};

} // namespace nightjar

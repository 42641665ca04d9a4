#include "models/readers/json/json_splitter.h"

#include "models/core/error.h"
#include "models/readers/limits.h"

#include <QIODevice>

#include <algorithm>
#include <utility>

namespace nightjar {
namespace {

bool isJsonSpace(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/// An object or an array of them, unlike "[INFO]", "[1/5]" and Python's "{'loss': 0.3}".
bool beginsDocument(std::string_view text) {
    const auto next = text.find_first_not_of(" \n\r\t", 1);
    const std::string_view followers = text.starts_with('{') ? "\"{}" : "{[]";
    return (text.starts_with('{') || text.starts_with('[')) &&
           (next == std::string_view::npos || followers.find(text[next]) != std::string_view::npos);
}

/// Finds where a value ends, a byte at a time, without judging what is inside it.
class ValueScanner {
public:
    enum class Step { Inside, LastByte, PastEnd, TooDeep };

    explicit ValueScanner(bool mayBeALine) : m_mayBeALine(mayBeALine) {}

    /// How many of the bytes belong to the value.
    std::size_t scan(std::string_view text, Step& step) {
        // A copy stays in registers; the compiler must assume that the text overlaps a member.
        ValueScanner scanner = *this;
        Step last = Step::Inside;
        std::size_t end = 0;
        while (end < text.size() && (last = scanner.feed(text[end])) == Step::Inside) {
            ++end;
            // Most bytes are the plain insides of strings.
            while (scanner.m_inString && !scanner.m_escaped && end < text.size() && text[end] > '"' &&
                   text[end] != '\\')
                ++end;
        }
        *this = scanner;
        step = last;
        return end + (last == Step::LastByte ? 1 : 0);
    }

private:
    Step feed(char c) {
        if (m_inString)
            return feedString(c);
        if (m_mayBeALine && beginsNextLine(c))
            return Step::PastEnd;
        if (m_depth == 0 && m_started && (c == ',' || c == ']' || isJsonSpace(c)))
            return Step::PastEnd;
        m_started = true;
        if (c == '"')
            m_inString = true;
        else if (c == '{' || c == '[')
            return ++m_depth > JsonSplitter::maximumDepth ? Step::TooDeep : Step::Inside;
        else if (c == '}' || c == ']')
            return --m_depth <= 0 ? Step::LastByte : Step::Inside;
        return Step::Inside;
    }

    /// In JSON Lines, a line that was cut short must not swallow the next one.
    bool beginsNextLine(char c) {
        if (m_pastLineEnd) {
            m_mayBeALine = false;
            return c == '{';
        }
        m_pastLineEnd = c == '\n';
        if (m_pastLineEnd && m_lastOnLine == '[')
            m_mayBeALine = false;
        m_lastOnLine = isJsonSpace(c) ? m_lastOnLine : c;
        return false;
    }

    Step feedString(char c) {
        // A line break cannot be in a string, so a quote is missing: stop here and let the parser name the place.
        if (c == '\n')
            return Step::LastByte;
        m_inString = m_escaped || c != '"';
        m_escaped = !m_escaped && c == '\\';
        return Step::Inside;
    }

    bool m_mayBeALine;
    bool m_pastLineEnd = false;
    char m_lastOnLine = 0;
    int m_depth = 0;
    bool m_started = false;
    bool m_inString = false;
    bool m_escaped = false;
};

} // namespace

void TextPosition::advance(std::string_view text) {
    for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
        ++line;
        column = 1;
        text.remove_prefix(end + 1);
    }
    const auto startsCharacter = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
    column += std::ranges::count_if(text, startsCharacter);
}

QString TextPosition::text() const {
    return QString("line %1, column %2").arg(line).arg(column);
}

JsonSplitter::JsonSplitter(QIODevice& input, qint64 chunkBytes) : m_input(input), m_chunkBytes(chunkBytes) {}

std::optional<JsonPiece> JsonSplitter::next() {
    while (const auto c = peekPastSpace()) {
        if (m_state == State::BetweenDocuments) {
            if (m_onLogLine && skipLogLine())
                continue;
            if (c != '[')
                return readValue();
            consume(1);
            m_state = State::BeforeFirstItem;
        } else if (c == ']') {
            consume(1);
            m_state = State::BetweenDocuments;
        } else {
            if (m_state == State::AfterItem) {
                if (c != ',')
                    fail("expected ',' or ']' after an item of the array");
                consume(1);
                if (!peekPastSpace())
                    break;
            }
            m_state = State::AfterItem;
            return readValue();
        }
    }
    if (m_state != State::BetweenDocuments)
        fail("the file ends before its array is closed; it may be cut short");
    return std::nullopt;
}

bool JsonSplitter::refill() {
    constexpr qint64 byteOrderMarkBytes = 3;
    m_offset = 0;
    m_buffer.clear();
    while (m_buffer.empty()) {
        QByteArray chunk(std::max(m_chunkBytes, byteOrderMarkBytes), Qt::Uninitialized);
        const qint64 bytesRead = m_input.read(chunk.data(), chunk.size());
        if (bytesRead < 0)
            fail("cannot read: " + m_input.errorString());
        if (bytesRead == 0)
            return false;
        m_bytesRead += bytesRead;
        if (m_bytesRead > limits::fileBytes)
            fail(limits::fileTooLarge);
        chunk.truncate(bytesRead);
        if (!std::exchange(m_encodingKnown, true)) {
            if (chunk.startsWith("\xEF\xBB\xBF"))
                chunk.remove(0, byteOrderMarkBytes);
            else if (chunk.startsWith("\xFF\xFE") || chunk.startsWith("\xFE\xFF"))
                m_utf16.emplace(QStringDecoder::Utf16);
        }
        if (m_utf16)
            chunk = m_utf8.encode(QString(m_utf16->decode(chunk)));
        m_buffer = chunk.toStdString();
    }
    return true;
}

std::string_view JsonSplitter::lookAhead() {
    constexpr std::size_t wantedBytes = 4096;
    for (bool hasMore = true; hasMore && m_buffer.size() - m_offset < wantedBytes;) {
        const std::string rest = m_buffer.substr(m_offset);
        hasMore = refill();
        m_buffer.insert(0, rest);
    }
    return std::string_view(m_buffer).substr(m_offset, wantedBytes);
}

bool JsonSplitter::skipLogLine() {
    const std::string_view ahead = lookAhead();
    if (beginsDocument(ahead))
        return false;
    // A report may follow a prefix on its line, and a progress bar ends in a carriage return.
    std::size_t end = 1;
    while (end < ahead.size() && ahead[end] != '\n' && ahead[end] != '\r') {
        const bool opens = ahead.substr(end).starts_with("{\"") || ahead.substr(end).starts_with("[{\"") ||
                           ahead.substr(end).starts_with("{\n  \"");
        if (opens && ahead.substr(end).find("\"generated_at\"") != std::string_view::npos &&
            ahead.substr(0, end).find('"') == std::string_view::npos)
            break;
        ++end;
    }
    m_onLogLine({std::string(ahead.substr(0, end)), m_position});
    consume(end);
    return true;
}

std::optional<char> JsonSplitter::peekPastSpace() {
    while (m_offset < m_buffer.size() || refill()) {
        const auto rest = std::string_view(m_buffer).substr(m_offset);
        consume(std::ranges::find_if(rest, [](char c) { return !isJsonSpace(c); }) - rest.begin());
        if (m_offset < m_buffer.size())
            return m_buffer[m_offset];
    }
    return std::nullopt;
}

void JsonSplitter::consume(std::size_t bytes) {
    m_position.advance(std::string_view(m_buffer).substr(m_offset, bytes));
    m_offset += bytes;
}

JsonPiece JsonSplitter::readValue() {
    using Step = ValueScanner::Step;
    JsonPiece piece{{}, m_position};
    ValueScanner scanner(m_state == State::BetweenDocuments);
    Step step = Step::Inside;
    while (step == Step::Inside && (m_offset < m_buffer.size() || refill())) {
        const auto rest = std::string_view(m_buffer).substr(m_offset);
        const std::size_t bytes = scanner.scan(rest, step);
        if (std::ssize(piece.text) > limits::documentBytes)
            fail("one document is larger than the limit of 256 MiB");
        piece.text.append(m_buffer, m_offset, bytes);
        consume(bytes);
    }
    if (step == Step::TooDeep)
        fail(QString("nested more than %1 levels deep").arg(maximumDepth));
    return piece;
}

void JsonSplitter::fail(const QString& cause) const {
    throw InputError(m_position.text() + ": " + cause);
}

} // namespace nightjar

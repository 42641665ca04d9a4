#include "models/report/document.h"

namespace nightjar::doc {

Text& Text::operator+=(const Text& more) {
    for (const Span& span : more.spans) {
        // Joined, so that an escape never misses a pattern that lies across two pieces.
        const auto isPlain = [](const Span& s) { return s.style == Span::Style::Plain && s.url.isEmpty(); };
        if (!spans.empty() && isPlain(spans.back()) && isPlain(span))
            spans.back().text += span.text;
        else
            spans.push_back(span);
    }
    return *this;
}

QString Text::plain() const {
    QString joined;
    for (const Span& span : spans)
        joined += span.text;
    return joined;
}

Text operator+(Text first, const Text& second) {
    first += second;
    return first;
}

Text strong(const QString& text) {
    return Span{text, Span::Style::Strong};
}

Text code(const QString& text) {
    return Span{text, Span::Style::Code};
}

Text link(const QString& text, const QString& url) {
    return Span{text, Span::Style::Plain, url};
}

void Document::paragraph(Text text) {
    if (!text.plain().isEmpty())
        m_blocks.emplace_back(Paragraph{std::move(text)});
}

void Document::list(std::vector<Text> items) {
    if (!items.empty())
        m_blocks.emplace_back(List{std::move(items)});
}

void Document::table(Table table) {
    if (!table.rows.empty())
        m_blocks.emplace_back(std::move(table));
}

void Document::commands(QStringList lines) {
    if (!lines.isEmpty())
        m_blocks.emplace_back(ShellCommands{std::move(lines)});
}

QString Document::titleText() const {
    const auto* first = m_blocks.empty() ? nullptr : std::get_if<Heading>(&m_blocks.front());
    return first != nullptr ? first->text.plain() : QString();
}

} // namespace nightjar::doc

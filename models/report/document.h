#pragma once

#include <QStringList>

#include <variant>
#include <vector>

// Summaries and the inspector are built from these blocks, which hold text and never markup. Only the renderers write
// markup, so imported text is escaped in exactly one place per format.
namespace nightjar::doc {

struct Span {
    enum class Style { Plain, Strong, Code };
    QString text;
    Style style = Style::Plain;
    QString url{};     ///< made or checked by Nightjar
    QString toolTip{}; ///< for the window, from plainToolTip()
};

struct Text {
    Text() = default;
    Text(const char* plain) : spans{{plain}} {}
    Text(const QString& plain) : spans{{plain}} {}
    Text(Span span) : spans{std::move(span)} {}

    Text& operator+=(const Text& more);
    QString plain() const;

    std::vector<Span> spans;
};

Text operator+(Text first, const Text& second);
Text strong(const QString& text);
Text code(const QString& text);
/// Plain text if the URL is empty.
Text link(const QString& text, const QString& url);

struct Heading {
    Text text;
    int level = 2; ///< 1 is the title
};

struct Paragraph {
    Text text;
};

struct List {
    std::vector<Text> items;
};

struct Table {
    enum class Align { Left, Right };
    struct Column {
        QString title{};
        Align align = Align::Left;
    };
    std::vector<Column> columns;
    std::vector<std::vector<Text>> rows{};
};

struct ShellCommands {
    QStringList lines;
};

struct Image {
    QString description;
    QByteArray png;
    QString fileName{}; ///< of a copy beside the document; Markdown shows only images that have one
};

/// All that follows is folded away, where the format can do that.
struct Fold {};

using Block = std::variant<Heading, Paragraph, List, Table, ShellCommands, Image, Fold>;

class Document {
public:
    void title(Text text) { m_blocks.emplace_back(Heading{std::move(text), 1}); }
    void heading(Text text) { m_blocks.emplace_back(Heading{std::move(text), 2}); }
    void image(Image image) { m_blocks.emplace_back(std::move(image)); }
    void foldTheRest() { m_blocks.emplace_back(Fold{}); }
    /// These add nothing when given nothing.
    void paragraph(Text text);
    void list(std::vector<Text> items);
    void list(const QStringList& items) { list(std::vector<Text>(items.begin(), items.end())); }
    void table(Table table);
    void commands(QStringList lines);
    /// Takes back the last heading, if nothing followed it.
    void dropEmptySection() {
        if (!m_blocks.empty() && std::holds_alternative<Heading>(m_blocks.back()))
            m_blocks.pop_back();
    }

    const std::vector<Block>& blocks() const { return m_blocks; }
    std::vector<Block>& blocks() { return m_blocks; }
    QString titleText() const;

private:
    std::vector<Block> m_blocks;
};

} // namespace nightjar::doc

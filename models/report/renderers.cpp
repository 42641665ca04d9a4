#include "models/report/renderers.h"

#include "models/core/wording.h"

#include <QRegularExpression>
#include <QUrl>

#include <algorithm>

namespace nightjar {
namespace {

QString element(const QString& tag, const QString& content, const QString& attributes = {}) {
    return '<' + tag + attributes + '>' + content + "</" + tag + '>';
}

QString inlineHtml(const doc::Text& text) {
    QString html;
    for (const doc::Span& span : text.spans) {
        QString content = singleLine(span.text).toHtmlEscaped();
        if (span.style != doc::Span::Style::Plain)
            content = element(span.style == doc::Span::Style::Code ? "code" : "b", content);
        const QString title = span.toolTip.isEmpty() ? QString() : " title=\"" + span.toolTip.toHtmlEscaped() + '"';
        html +=
            span.url.isEmpty() ? content : element("a", content, " href=\"" + span.url.toHtmlEscaped() + '"' + title);
    }
    return html;
}

constexpr QLatin1String foldOpening("<details><summary>Details</summary>");

QString foldClosing(const doc::Document& document) {
    const auto isFold = [](const doc::Block& block) { return std::holds_alternative<doc::Fold>(block); };
    return std::ranges::any_of(document.blocks(), isFold) ? "</details>\n" : "";
}

struct HtmlWriter {
    QString operator()(doc::Fold) const { return foldOpening; }

    QString operator()(const doc::Heading& heading) const {
        return element('h' + QString::number(heading.level), inlineHtml(heading.text));
    }

    QString operator()(const doc::Paragraph& paragraph) const { return element("p", inlineHtml(paragraph.text)); }

    QString operator()(const doc::List& list) const {
        QString items;
        for (const doc::Text& item : list.items)
            items += element("li", inlineHtml(item));
        return element("ul", items);
    }

    QString operator()(const doc::Table& table) const {
        const auto row = [&](const QString& tag, const std::vector<doc::Text>& cells) {
            QString html;
            for (std::size_t i = 0; i < cells.size(); ++i) {
                const bool right = table.columns.at(i).align == doc::Table::Align::Right;
                html += element(tag, inlineHtml(cells[i]), right ? " align=\"right\"" : " align=\"left\"");
            }
            return element("tr", html) + '\n';
        };
        std::vector<doc::Text> titles;
        bool titled = false;
        for (const auto& column : table.columns) {
            titles.emplace_back(column.title);
            titled |= !column.title.isEmpty();
        }
        QString rows = titled ? row("th", titles) : QString();
        for (const auto& cells : table.rows)
            rows += row("td", cells);
        return element("table", rows, R"( width="100%" cellspacing="0")");
    }

    QString operator()(const doc::ShellCommands& commands) const {
        return element("pre", commands.lines.join('\n').toHtmlEscaped());
    }

    QString operator()(const doc::Image& image) const {
        return element("p", R"(<img width="680" alt=")" + singleLine(image.description).toHtmlEscaped() +
                                R"(" src="data:image/png;base64,)" + image.png.toBase64() + "\">");
    }
};

/// What must stand for the character at `at`, so that GitHub shows it as it is.
QString escapedCharacter(const QString& text, qsizetype at) {
    const QChar c = text.at(at);
    const QChar previous = at > 0 ? text.at(at - 1) : QChar(' ');
    const QChar next = at + 1 < text.size() ? text.at(at + 1) : QChar(' ');
    // Mentions and references are found after escapes are undone, so only an invisible character stops them.
    const QString zeroWidthSpace = "&#8203;";
    const QString backslashed = QString('\\') + c;
    switch (c.unicode()) {
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '&': return "&amp;";
    case '@': return c + zeroWidthSpace;
    case '#': return next.isDigit() ? backslashed + zeroWidthSpace : backslashed;
    case '_': return previous.isLetterOrNumber() && next.isLetterOrNumber() ? c : backslashed;
    case ':': return next == '/' ? backslashed : c;
    case '.': return QStringView(text).first(at).endsWith(u"www", Qt::CaseInsensitive) ? backslashed : c;
    default: return QStringView(u"\\`*[]|~$").contains(c) ? backslashed : c;
    }
}

QString escapedMarkdown(const QString& text) {
    QString escaped;
    for (qsizetype at = 0; at < text.size(); ++at)
        escaped += escapedCharacter(text, at);
    return escaped;
}

QString withoutBlockMarker(const QString& line) {
    static const QRegularExpression marker(R"(^(\d+(?=[.)](?: |$))|(?=[-+=](?:[-= ]|$))))");
    return line.trimmed().replace(marker, "\\1\\");
}

class MarkdownWriter {
public:
    MarkdownWriter(std::size_t mostRows, qsizetype longestText) : m_mostRows(mostRows), m_longestText(longestText) {}

    QString operator()(doc::Fold) const { return foldOpening; }

    QString operator()(const doc::Heading& heading) const {
        return QString(heading.level + 1, '#') + ' ' + render(heading.text);
    }

    QString operator()(const doc::Paragraph& paragraph) const { return withoutBlockMarker(render(paragraph.text)); }

    QString operator()(const doc::List& list) const {
        QStringList lines;
        for (std::size_t i = 0; i < std::min(list.items.size(), m_mostRows); ++i)
            lines << "- " + withoutBlockMarker(render(list.items[i]));
        return lines.join('\n') + omitted(list.items.size());
    }

    QString operator()(const doc::Table& table) const {
        constexpr std::size_t foldAbove = 12;
        QStringList titles;
        QStringList rules;
        for (const auto& column : table.columns) {
            titles << render(column.title);
            rules << (column.align == doc::Table::Align::Right ? "---:" : "---");
        }
        QStringList lines{row(titles), row(rules)};
        for (std::size_t i = 0; i < std::min(table.rows.size(), m_mostRows); ++i) {
            QStringList cells;
            for (const doc::Text& cell : table.rows[i])
                cells << render(cell);
            lines << row(cells);
        }
        QString body = lines.join('\n') + omitted(table.rows.size());
        if (table.rows.size() <= foldAbove)
            return body;
        return "<details><summary>" + counted(std::ssize(table.rows), "row") + "</summary>\n\n" + body +
               "\n\n</details>";
    }

    QString operator()(const doc::ShellCommands& commands) const {
        const QString body = commands.lines.join('\n');
        QString fence = "```";
        while (body.contains(fence))
            fence += '`';
        return fence + "sh\n" + body + '\n' + fence;
    }

    QString operator()(const doc::Image& image) const {
        if (image.fileName.isEmpty())
            return {};
        return "![" + render(image.description) + "](" + QUrl::toPercentEncoding(image.fileName) + ')';
    }

private:
    static QString row(const QStringList& cells) { return "| " + cells.join(" | ") + " |"; }

    QString omitted(std::size_t rows) const {
        return rows <= m_mostRows ? QString()
                                  : QString("\n\n… and %1 more, left out for length.").arg(rows - m_mostRows);
    }

    QString render(const doc::Text& text) const {
        // A code span cannot escape anything, so it is used only for text that needs no escape.
        static const QRegularExpression fitsCodeSpan(R"(^(?:[\w .:+/=,()'-]|(?<=\w)@)+$)");
        QString rendered;
        for (const doc::Span& span : text.spans) {
            QString content = singleLine(span.text);
            if (content.size() > m_longestText)
                content = content.left(m_longestText) + "… (cut)";
            if (span.style == doc::Span::Style::Code && fitsCodeSpan.match(content).hasMatch())
                content = '`' + content + '`';
            else if (span.style == doc::Span::Style::Strong && !content.trimmed().isEmpty())
                content = "**" + escapedMarkdown(content.trimmed()) + "**";
            else
                content = escapedMarkdown(content);
            rendered += span.url.isEmpty()
                            ? content
                            : '[' + content + "](" + QString(span.url).replace('(', "%28").replace(')', "%29") + ')';
        }
        return rendered;
    }

    std::size_t m_mostRows;
    qsizetype m_longestText;
};

QStringList markdownBlocks(const doc::Document& document, const MarkdownWriter& writer) {
    QStringList blocks;
    for (const doc::Block& block : document.blocks()) {
        if (const QString text = std::visit(writer, block); !text.isEmpty())
            blocks << text + "\n\n";
    }
    return blocks << foldClosing(document);
}

} // namespace

QString toHtmlFragment(const doc::Document& document) {
    QString html;
    for (const doc::Block& block : document.blocks())
        html += std::visit(HtmlWriter(), block) + '\n';
    return html + foldClosing(document);
}

QString toHtmlPage(const doc::Document& document) {
    const QString head = R"(<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; }
h2 { font-size: 1.1rem; margin-top: 2rem; }
table { width: auto; margin: 1rem 0; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.75rem; border-bottom: 1px solid #8884; }
pre { padding: 0.75rem; background: #8882; overflow-x: auto; }
img { max-width: 100%; }
</style>
)" + element("title", singleLine(document.titleText()).toHtmlEscaped());
    const QString page = element("head", head) + '\n' + element("body", '\n' + toHtmlFragment(document));
    return "<!DOCTYPE html>\n" + element("html", page, R"( lang="en")") + '\n';
}

QString toMarkdown(const doc::Document& document, qsizetype characterLimit) {
    // Measured in bytes, which is within the limit however GitHub counts characters.
    const auto size = [](const QString& text) { return text.toUtf8().size(); };
    constexpr std::size_t fewestRows = 8;
    constexpr qsizetype shortestText = 500;
    QStringList blocks;
    qsizetype longestText = characterLimit;
    for (std::size_t mostRows = 4096; mostRows >= fewestRows; mostRows /= 2) {
        blocks = markdownBlocks(document, MarkdownWriter(mostRows, longestText));
        if (size(blocks.join("")) < characterLimit)
            return blocks.join("").trimmed() + '\n';
        longestText = std::max(shortestText, longestText / 4);
    }

    const QString notice = "The rest is left out for length.\n";
    QString markdown;
    qsizetype room = characterLimit - size(notice);
    for (const QString& block : blocks) {
        room -= size(block);
        if (room <= 0)
            break;
        markdown += block;
    }
    return markdown + notice;
}

} // namespace nightjar

#include "models/summary/html.h"

namespace nightjar {
namespace {

QString element(const QString& tag, const QString& content, const QString& attributes = {}) {
    return '<' + tag + attributes + '>' + content + "</" + tag + '>';
}

QString inlineHtml(const doc::Text& text) {
    QString html;
    for (const doc::Span& span : text.spans) {
        QString content = doc::singleLine(span.text).toHtmlEscaped();
        if (span.style != doc::Span::Style::Plain)
            content = element(span.style == doc::Span::Style::Code ? "code" : "b", content);
        html += span.url.isEmpty() ? content : element("a", content, " href=\"" + span.url.toHtmlEscaped() + '"');
    }
    return html;
}

struct HtmlWriter {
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
        return element("p", R"(<img width="680" alt=")" + doc::singleLine(image.description).toHtmlEscaped() +
                                R"(" src="data:image/png;base64,)" + image.png.toBase64() + "\">");
    }
};

} // namespace

QString toHtmlFragment(const doc::Document& document) {
    QString html;
    for (const doc::Block& block : document.blocks())
        html += std::visit(HtmlWriter(), block) + '\n';
    return html;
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
)" + element("title", doc::singleLine(document.titleText()).toHtmlEscaped());
    const QString page = element("head", head) + '\n' + element("body", '\n' + toHtmlFragment(document));
    return "<!DOCTYPE html>\n" + element("html", page, R"( lang="en")") + '\n';
}

} // namespace nightjar

#pragma once

#include "models/report/document.h"

namespace nightjar {

/// The blocks as HTML elements, in the subset that Qt's rich text also draws.
QString toHtmlFragment(const doc::Document& document);

/// One file that needs no other: styles and charts are inside it, and it runs and fetches nothing.
QString toHtmlPage(const doc::Document& document);

inline constexpr qsizetype gitHubBodyLimit = 65'536;

/// GitHub Markdown that fits an issue: long tables are folded, and rows and text are cut, saying so, until it is within
/// the limit. Text cannot become markup, a link, a mention or a reference.
QString toMarkdown(const doc::Document& document, qsizetype characterLimit = gitHubBodyLimit);

} // namespace nightjar

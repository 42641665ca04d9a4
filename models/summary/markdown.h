#pragma once

#include "models/summary/document.h"

namespace nightjar {

inline constexpr qsizetype gitHubBodyLimit = 65'536;

/// GitHub Markdown that fits an issue: long tables are folded, and rows and text are cut, saying so, until it is within
/// the limit. Text cannot become markup, a link, a mention or a reference.
QString toMarkdown(const doc::Document& document, qsizetype characterLimit = gitHubBodyLimit);

} // namespace nightjar

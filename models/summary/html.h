#pragma once

#include "models/summary/document.h"

namespace nightjar {

/// The blocks as HTML elements, in the subset that Qt's rich text also draws.
QString toHtmlFragment(const doc::Document& document);

/// One file that needs no other: styles and charts are inside it, and it runs and fetches nothing.
QString toHtmlPage(const doc::Document& document);

} // namespace nightjar

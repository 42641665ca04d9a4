#pragma once

#include "models/summary/document.h"

namespace nightjar {

/// The blocks as HTML elements, in the subset that Qt's rich text also draws.
QString toHtmlFragment(const doc::Document& document);

} // namespace nightjar

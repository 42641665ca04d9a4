#pragma once

#include "models/analysis/filter.h"
#include "models/workspace/selection.h"

#include <QVariantMap>

namespace nightjar {

/// What the window is looking at: enough to come back to it, after a step or after a restart.
struct Place {
    QString page{};
    Filter filter{};
    Selection selection{};
    QVariantMap choices{}; ///< of each page, by its name
};

} // namespace nightjar

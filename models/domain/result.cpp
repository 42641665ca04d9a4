#include "models/domain/result.h"

#include <algorithm>

namespace nightjar {

bool Bound::holds() const {
    if (!observed)
        return false;
    if (!limit)
        return true;
    return (policy == "min" && *observed >= *limit) || (policy == "max" && *observed <= *limit) ||
           (policy == "equal" && *observed == *limit);
}

bool Result::isOutageMarker() const {
    return cell == QLatin1String("_nightly_eval");
}

QStringList Result::explanations() const {
    const auto quotesError = [this](const QString& reason) { return reason.contains(error); };
    if (error.isEmpty() || std::ranges::any_of(reasons, quotesError))
        return reasons;
    return reasons + QStringList{error};
}

QString cellKey(const QString& entry, const QString& cellName) {
    return cellName.isEmpty() ? entry : entry + "::" + cellName;
}

QString entryOf(const QString& cell) {
    return cell.left(cell.indexOf("::"));
}

} // namespace nightjar

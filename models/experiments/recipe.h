#pragma once

#include <QString>

#include <optional>

namespace nightjar {

/// Whether a report's recipe is a plain path inside a checkout. No other is ever opened or put in a command.
bool isPlainRecipePath(const QString& path);

/// An AORTA recipe with only the named cell, since no option of AORTA's selects one. An empty name keeps a recipe's
/// only cell. Throws InputError.
QByteArray recipeWithOneCell(const QByteArray& recipe, const QString& cellName, std::optional<int> trials);

} // namespace nightjar

#pragma once

#include "models/experiments/bisection/project_command.h"

// The paths in a command that lead into the user's checkout, however they are spelled.
namespace nightjar {

struct CheckoutPath {
    qsizetype start = 0;
    qsizetype end = 0;
    QString path{};         ///< from the top of the checkout; empty, or with a slash first
    bool isLiteral = false; ///< it names the top as it stands, without a link or the home folder
};

/// Gives each path without links, or empty. One that starts with "~" is in the home folder.
using PathResolver = std::function<QStringList(const QStringList&)>;

/// In the order of the text. `tops` are the checkout's names; the first is where `resolve` finds it.
std::vector<CheckoutPath> pathsIntoCheckout(const QString& text, const QStringList& tops, const PathResolver& resolve);

/// With its paths into the repository made relative, so that it means the same in any clone.
ProjectCommand forAnyClone(ProjectCommand command);

} // namespace nightjar

#pragma once

#include <QPushButton>

namespace nightjar {

/// A push button that triggers the action, is enabled with it, and names its shortcut.
QPushButton* actionButton(QAction* action);

} // namespace nightjar

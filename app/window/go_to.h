#pragma once

#include "views/widgets/quick_open.h"

namespace nightjar {

class Navigator;
class SelectionActions;
class Workspace;

/// The menus' commands that can be used now, in their order.
std::vector<QuickOpen::Entry> commandEntries(const QList<QAction*>& menu, const QString& path = {});
/// Findings, cells, artifacts and builds. Each opens on the page that shows it best.
std::vector<QuickOpen::Entry> historyEntries(Workspace& workspace, Navigator& navigator, SelectionActions& actions);

} // namespace nightjar

#pragma once

#include <QList>
#include <QStringList>

class QAction;
class QWidget;

// The ways into the profile window.
namespace nightjar {

class Workspace;

/// Opens it if the paths are one or two traces, or folders of them. Of two, the older is "before".
bool openIfProfiles(QStringList paths, QWidget* window);

/// Asks for the files first.
void chooseTracesToCompare(QWidget* window);

/// Show Profile, Profile Both and Attach a Trace, which follow the selection.
QList<QAction*> makeProfileActions(Workspace& workspace, QWidget* window);

/// That of the selected finding, else of the selected cell or build against the one before it.
void openSelectedProfile(const Workspace& workspace, QWidget* window);

} // namespace nightjar

#pragma once

#include <QStringList>

namespace nightjar {

struct WindowRequest {
    QString databasePath;
    QStringList importPaths;
    bool withSample = false;
};

/// Shows the window until it is closed. Throws EnvironmentError when there is no display.
int launchWindow(const WindowRequest& request, char* programName);

} // namespace nightjar

#include "app/window/launch.h"

#include "app/window/main_window.h"
#include "app/window/settings.h"
#include "models/core/error.h"
#include "models/ingest/importer.h"

#include <QApplication>

#include <algorithm>

namespace nightjar {

int launchWindow(const WindowRequest& request, char* programName) {
    // Qt would abort, with advice about reinstalling.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty))
        throw EnvironmentError(
            "there is no display to open the window on; the commands in 'nightjar --help' need none");

    int argumentCount = 1;
    const QApplication application(argumentCount, &programName);
    theme::apply(settings::scheme());
    QApplication::setDesktopFileName("nightjar");
    QApplication::setWindowIcon(theme::applicationIcon());

    MainWindow window;
    window.openDatabase(request.databasePath);
    window.importPaths((request.withSample ? samplePaths() : QStringList()) + request.importPaths);
    window.show();
    return QApplication::exec();
}

} // namespace nightjar

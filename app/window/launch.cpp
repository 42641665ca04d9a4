#include "app/window/launch.h"

#include "app/window/main_window.h"
#include "app/window/settings.h"
#include "models/core/error.h"
#include "models/ingest/importer.h"

#include <QApplication>
#include <QDBusConnection>
#include <QDBusMessage>

#include <algorithm>

namespace nightjar {

namespace {

void notifyDesktop(const QString& title, const QString& text) {
    const QString service = "org.freedesktop.Notifications";
    QDBusMessage call = QDBusMessage::createMethodCall(service, "/org/freedesktop/Notifications", service, "Notify");
    // The body is markup. The desktop chooses how long it stays.
    call.setArguments({"Nightjar", 0U, "nightjar", title, text.toHtmlEscaped(), QStringList(), QVariantMap(), -1});
    QDBusConnection::sessionBus().send(call);
}

} // namespace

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
    QObject::connect(&window, &MainWindow::problemsAppeared, &window,
                     [&window](const QString& title, const QString& text) {
                         if (!window.isActiveWindow())
                             notifyDesktop(title, text);
                     });
    window.openDatabase(request.databasePath);
    window.show();
    window.importPaths((request.withSample ? samplePaths() : QStringList()) + request.importPaths);
    return QApplication::exec();
}

} // namespace nightjar

#include "app/window/settings.h"

#include <QSettings>

namespace nightjar::settings {

theme::Scheme scheme() {
    const QString name = QSettings().value("scheme").toString();
    return name == "dark" ? theme::Scheme::Dark : name == "light" ? theme::Scheme::Light : theme::Scheme::System;
}

void setScheme(theme::Scheme scheme) {
    QSettings().setValue("scheme", scheme == theme::Scheme::Dark    ? "dark"
                                   : scheme == theme::Scheme::Light ? "light"
                                                                    : "system");
}

WindowLayout windowLayout() {
    const QSettings stored;
    return {stored.value("window/geometry").toByteArray(), stored.value("window/splitter").toByteArray()};
}

void setWindowLayout(const WindowLayout& layout) {
    QSettings stored;
    stored.setValue("window/geometry", layout.geometry);
    stored.setValue("window/splitter", layout.splitter);
}

QString importFolder() {
    return QSettings().value("import/folder").toString();
}

void setImportFolder(const QString& folder) {
    QSettings().setValue("import/folder", folder);
}

} // namespace nightjar::settings

#include "app/window/settings.h"

#include <QFileInfo>
#include <QSettings>
#include <QSplitter>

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
    return {stored.value("window/geometry").toByteArray(), stored.value("window/splitters").toMap()};
}

void setWindowLayout(const WindowLayout& layout) {
    QSettings stored;
    stored.setValue("window/geometry", layout.geometry);
    stored.setValue("window/splitters", layout.splitters);
}

QStringList recentDatabases() {
    return QSettings().value("databases/recent").toStringList();
}

Place placeIn(const QString& databasePath) {
    const QVariantMap stored =
        QSettings().value("databases/places").toMap().value(QFileInfo(databasePath).absoluteFilePath()).toMap();
    const auto text = [&](const char* key) { return stored.value(key).toString(); };
    Properties versions;
    const QVariantMap storedVersions = stored.value("versions").toMap();
    for (const auto& [key, version] : storedVersions.asKeyValueRange())
        versions.insert(key, version.toString());
    return {.page = text("page"),
            .filter = {{text("lane"), text("setup")},
                       versions,
                       stored.value("from").toDate(),
                       stored.value("to").toDate(),
                       text("text")},
            .selection = {stored.value("build").toLongLong(), text("cell"), stored.value("artifact").toLongLong(),
                          text("finding")},
            .choices = stored.value("choices").toMap()};
}

void setPlaceIn(const QString& databasePath, const Place& place) {
    constexpr int mostRecent = 10;
    const auto& [page, filter, selection, choices] = place;
    const QString path = QFileInfo(databasePath).absoluteFilePath();
    QSettings stored;
    QVariantMap places = stored.value("databases/places").toMap();
    QVariantMap versions;
    for (const auto& [key, version] : filter.versions.asKeyValueRange())
        versions.insert(key, version);
    places[path] = QVariantMap{{"page", page},
                               {"lane", filter.lane.name},
                               {"setup", filter.lane.setup},
                               {"versions", versions},
                               {"from", filter.from},
                               {"to", filter.to},
                               {"text", filter.text},
                               {"build", selection.buildId},
                               {"cell", selection.cell},
                               {"artifact", selection.artifactId},
                               {"finding", selection.findingId},
                               {"choices", choices}};
    QStringList recent = recentDatabases();
    recent.removeAll(path);
    recent.prepend(path);
    while (recent.size() > mostRecent)
        places.remove(recent.takeLast());
    stored.setValue("databases/recent", recent);
    stored.setValue("databases/places", places);
}

std::optional<QSet<QString>> seenFindingsIn(const QString& databasePath) {
    const QVariant stored =
        QSettings().value("databases/seen").toMap().value(QFileInfo(databasePath).absoluteFilePath());
    const QStringList keys = stored.toStringList();
    return stored.isValid() ? std::optional(QSet<QString>(keys.begin(), keys.end())) : std::nullopt;
}

void setSeenFindingsIn(const QString& databasePath, const QSet<QString>& keys) {
    QSettings stored;
    QVariantMap seen = stored.value("databases/seen").toMap();
    seen.removeIf([recent = recentDatabases()](QVariantMap::iterator one) { return !recent.contains(one.key()); });
    seen[QFileInfo(databasePath).absoluteFilePath()] = QStringList(keys.values());
    stored.setValue("databases/seen", seen);
}

QString importFolder() {
    return QSettings().value("import/folder").toString();
}

void setImportFolder(const QString& folder) {
    QSettings().setValue("import/folder", folder);
}

} // namespace nightjar::settings

namespace nightjar {

QVariantMap splitterStates(const QWidget& window) {
    QVariantMap states;
    for (const QSplitter* splitter : window.findChildren<QSplitter*>())
        states[splitter->objectName()] = splitter->saveState();
    states.remove({});
    return states;
}

void restoreSplitters(const QWidget& window, const QVariantMap& states) {
    for (QSplitter* splitter : window.findChildren<QSplitter*>())
        splitter->restoreState(states.value(splitter->objectName()).toByteArray());
}

} // namespace nightjar

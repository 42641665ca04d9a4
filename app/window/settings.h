#pragma once

#include "app/window/place.h"
#include "views/theme/theme.h"

// What the window remembers between starts.
namespace nightjar::settings {

theme::Scheme scheme();
void setScheme(theme::Scheme scheme);

struct WindowLayout {
    QByteArray geometry;
    QVariantMap splitters; ///< their states, by object name
};

WindowLayout windowLayout();
void setWindowLayout(const WindowLayout& layout);

/// Most recently used first.
QStringList recentDatabases();
/// Where the user left that database, if it is a recent one.
Place placeIn(const QString& databasePath);
void setPlaceIn(const QString& databasePath, const Place& place);

QString importFolder();
void setImportFolder(const QString& folder);

} // namespace nightjar::settings

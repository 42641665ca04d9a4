#pragma once

#include "models/analysis/selector.h"
#include "models/workspace/workspace.h"
#include "views/theme/theme.h"

#include <QVariantMap>

// What the window remembers between starts.

class QWidget;

namespace nightjar {

/// What the window is looking at: enough to come back to it, after a step or after a restart.
struct Place {
    QString page{};
    Filter filter{};
    Selection selection{};
    QVariantMap choices{}; ///< of each page, by its name
};

} // namespace nightjar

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

/// Nothing if the database's findings have never been looked at.
std::optional<QSet<QString>> seenFindingsIn(const QString& databasePath);
void setSeenFindingsIn(const QString& databasePath, const QSet<QString>& keys);

QString importFolder();
void setImportFolder(const QString& folder);

} // namespace nightjar::settings

namespace nightjar {

/// Of every splitter in the window that has an object name, by that name.
QVariantMap splitterStates(const QWidget& window);
void restoreSplitters(const QWidget& window, const QVariantMap& states);

} // namespace nightjar

#pragma once

#include "views/theme/theme.h"

// What the window remembers between starts.
namespace nightjar::settings {

theme::Scheme scheme();
void setScheme(theme::Scheme scheme);

struct WindowLayout {
    QByteArray geometry;
    QByteArray splitter;
};

WindowLayout windowLayout();
void setWindowLayout(const WindowLayout& layout);

QString importFolder();
void setImportFolder(const QString& folder);

} // namespace nightjar::settings

#pragma once

#include <QString>

namespace nightjar {

/// $NIGHTJAR_DB, else a file in the XDG data folder.
QString defaultDatabasePath();
QString sampleDatabasePath();

} // namespace nightjar

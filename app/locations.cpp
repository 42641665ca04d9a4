#include "app/locations.h"

#include <QStandardPaths>

namespace nightjar {
namespace {

QString inDataFolder(const QString& name) {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/nightjar/" + name;
}

} // namespace

QString defaultDatabasePath() {
    const QString chosen = qEnvironmentVariable("NIGHTJAR_DB");
    return chosen.isEmpty() ? inDataFolder("nightjar.sqlite") : chosen;
}

QString sampleDatabasePath() {
    return inDataFolder("sample.sqlite");
}

} // namespace nightjar

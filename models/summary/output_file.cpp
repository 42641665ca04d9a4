#include "models/summary/output_file.h"

#include "models/domain/error.h"

#include <QFileInfo>
#include <QSaveFile>

namespace nightjar {
namespace {

bool holdsDatabase(const QString& path) {
    const QByteArray magic = "SQLite format 3";
    QFile file(path);
    return QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) && file.read(magic.size()) == magic;
}

} // namespace

void writeFile(const QString& path, const std::function<void(QIODevice&)>& write) {
    if (holdsDatabase(path))
        throw InputError(path + ": this is a database, and was not overwritten; choose another file");
    const auto failure = [&](const QFileDevice& file) {
        return EnvironmentError(path + ": cannot write: " + file.errorString());
    };
    // A device or a pipe must be written to, not replaced.
    if (const QFileInfo target(path); target.exists() && !target.isFile()) {
        QFile device(path);
        if (!device.open(QIODevice::WriteOnly))
            throw failure(device);
        write(device);
        if (!device.flush() || device.error() != QFileDevice::NoError)
            throw failure(device);
        return;
    }
    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly))
        throw failure(file);
    write(file);
    if (!file.commit())
        throw failure(file);
}

void writeFile(const QString& path, const QByteArray& content) {
    writeFile(path, [&](QIODevice& file) { file.write(content); });
}

} // namespace nightjar

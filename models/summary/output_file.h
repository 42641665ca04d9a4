#pragma once

#include <QString>

#include <functional>

class QIODevice;

namespace nightjar {

/// Replaces the file only once all of it is written. Throws EnvironmentError, or InputError rather than replace a
/// database.
void writeFile(const QString& path, const std::function<void(QIODevice&)>& write);
void writeFile(const QString& path, const QByteArray& content);

} // namespace nightjar

#pragma once

#include "models/core/error.h"

#include <QStringList>
#include <QTemporaryDir>

#include <gmock/gmock.h>

#include <functional>

QT_BEGIN_NAMESPACE
inline void PrintTo(const QString& text, std::ostream* out) {
    *out << '"' << text.toStdString() << '"';
}
QT_END_NAMESPACE

namespace nightjar::test {

MATCHER_P(Says, part, "contains \"" + QString(part).toStdString() + '"') {
    return QString(arg).contains(part);
}

/// The message of the error that `work` throws, or nothing if it throws none.
template <typename Kind = InputError>
QString errorOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const Kind& error) {
        return error.message();
    }
    return {};
}

/// Runs the event loop until the condition holds. False after a minute, which only a hang reaches.
bool eventually(const std::function<bool()>& condition);

QString builtProgram(const QString& name);
QByteArray readFile(const QString& path);

/// A folder that is removed with the test.
class Scratch {
public:
    QString path(const QString& name) const { return m_folder.filePath(name); }
    QString database() const { return path("test.sqlite"); }
    /// Returns the path. Folders are made as needed.
    QString write(const QString& name, const std::string& content) const;
    QString writeScript(const QString& name, const std::string& shellLines) const;

private:
    QTemporaryDir m_folder;
};

/// Sets a variable for as long as it lives.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const QString& value) : m_name(name), m_before(qgetenv(name)) {
        qputenv(name, value.toUtf8());
    }
    ~ScopedVariable() { m_before.isNull() ? qunsetenv(m_name) : qputenv(m_name, m_before); }
    Q_DISABLE_COPY_MOVE(ScopedVariable)

private:
    const char* m_name;
    QByteArray m_before;
};

/// The processes, other than zombies, whose environment holds this "NAME=value".
int processesWithVariable(const QString& assignment);

} // namespace nightjar::test

#include "tests/support/testing.h"

#include <QDir>
#include <QTest>

namespace nightjar::test {

bool eventually(const std::function<bool()>& condition) {
    return QTest::qWaitFor(condition, 60'000);
}

QString builtProgram(const QString& name) {
    return NIGHTJAR_BIN_DIR "/" + name;
}

QByteArray readFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QString Scratch::write(const QString& name, const std::string& content) const {
    QDir().mkpath(QFileInfo(path(name)).absolutePath());
    QFile file(path(name));
    EXPECT_TRUE(file.open(QIODevice::WriteOnly));
    file.write(content.data(), std::ssize(content));
    return path(name);
}

QString Scratch::writeScript(const QString& name, const std::string& shellLines) const {
    QString script = write(name, "#!/bin/sh\n" + shellLines + '\n');
    QFile::setPermissions(script, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    return script;
}

int processesWithVariable(const QString& assignment) {
    int count = 0;
    for (const QString& process : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs))
        count += readFile("/proc/" + process + "/environ").contains(assignment.toUtf8()) ? 1 : 0;
    return count;
}

} // namespace nightjar::test

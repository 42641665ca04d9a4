#include "tests/app/cli_fixture.h"

#include <QProcess>

namespace nightjar::test {

CommandResult CliTest::run(const QStringList& arguments, const QByteArray& input) const {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    environment.insert("NIGHTJAR_DB", scratch.database());
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(builtProgram("nightjar"), arguments);
    process.write(input);
    process.closeWriteChannel();
    EXPECT_TRUE(process.waitForFinished(120'000));
    EXPECT_EQ(process.exitStatus(), QProcess::NormalExit);
    return {process.exitCode(), process.readAllStandardOutput(), process.readAllStandardError()};
}

void CliTest::import(const std::vector<Json>& reports) const {
    ASSERT_EQ(run({"import", "-"}, QByteArray::fromStdString(Json(reports).dump())).exitCode, 0);
}

} // namespace nightjar::test

#include "tests/safety/safety_fixture.h"

#include <QDir>

#include <SQLiteCpp/Database.h>
#include <sys/stat.h>

namespace nightjar::test {

class ReadOnly : public SafetyTest {
protected:
    void SetUp() override {
        SafetyTest::SetUp();
        if (runOn(database, {"--version"}, reader).exitCode != 0)
            GTEST_SKIP() << "root cannot be given up here, or others may not run the program";
        QDir().mkpath(scratch.path("out"));
        setMode(scratch.path(""), 0755);
        setMode(scratch.path("out"), 0777);
    }
    void TearDown() override { setMode(folder, 0755); }

    static void setMode(const QString& path, mode_t mode) { ::chmod(QFile::encodeName(path), mode); }

    void expectOnlyReading() const {
        const QByteArray before = readFile(database);
        expectTriageKept(database, reader);
        for (const char* command : {"builds", "summary", "export", "imports", "source"})
            EXPECT_EQ(runOn(database, {command}, reader).exitCode, 0) << command;
        EXPECT_EQ(runOn(database, {"backup", scratch.path("out/copy")}, reader).exitCode, 0);
        expectTriageKept(scratch.path("out/copy"));
        for (const QStringList& command : {QStringList{"import", "--sample"}, {"triage", finding, "fixed"}, {"undo"}}) {
            const CommandResult result = runOn(database, command, reader);
            EXPECT_EQ(result.exitCode, 3);
            EXPECT_THAT(result.errors, testing::AllOf(Says(database), Says("read-only"), Says("writable")));
        }
        EXPECT_TRUE(readFile(database) == before);
        EXPECT_THAT(filesBeside(database), testing::IsEmpty());
    }

    const Confinement reader{.withoutRoot = true};
    const QString folder = QFileInfo(database).absolutePath();
};

TEST_F(ReadOnly, AFolderCanBeReadAndNotWritten) {
    ASSERT_EQ(querySql(database, "PRAGMA journal_mode"), QStringList{"wal"});
    setMode(database, 0666);
    setMode(folder, 0555);
    expectOnlyReading();
    EXPECT_EQ(runOn(folder + "/new.sqlite", {"import", "--sample"}, reader).exitCode, 3);
}

TEST_F(ReadOnly, AFileGetsNoLogThatWouldLockItsOwnerOut) {
    setMode(database, 0444);
    setMode(folder, 0777);
    expectOnlyReading();
}

TEST_F(ReadOnly, WhatIsStillInTheOwnersLogIsSeen) {
    setMode(database, 0644);
    SQLite::Database owner(database.toStdString(), SQLite::OPEN_READWRITE);
    owner.exec("UPDATE edits SET note = 'only in the log'");
    setMode(folder, 0555);
    EXPECT_THAT(runOn(database, {"findings", "--json"}, reader).output, Says("only in the log"));
}

TEST_F(ReadOnly, AnOlderSchemaIsReadWithoutBeingMigrated) {
    const QString old = folder + "/old ?#%41.sqlite";
    makeOldDatabase(old, 2);
    const QByteArray before = readFile(old);
    setMode(old, 0444);
    setMode(folder, 0555);
    EXPECT_EQ(runOn(old, {"builds", "--lane", "old", "--json"}, reader).json().size(), 2U);
    EXPECT_TRUE(readFile(old) == before);
}

} // namespace nightjar::test

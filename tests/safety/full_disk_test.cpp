#include "tests/safety/safety_fixture.h"

#include <QDir>
#include <QStorageInfo>

#include <sched.h>
#include <sys/mount.h>

namespace nightjar::test {

/// With the parameter true, on a small tmpfs that only this process sees. Otherwise the size of files is limited.
class FullDisk : public SafetyTest, public testing::WithParamInterface<bool> {
protected:
    void SetUp() override {
        QDir().mkpath(disk);
        m_isMounted = GetParam() && ::unshare(CLONE_NEWNS) == 0 &&
                      ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                      ::mount("tmpfs", QFile::encodeName(disk), "tmpfs", 0, "size=8m") == 0;
        if (GetParam() && !m_isMounted)
            GTEST_SKIP() << "no right to mount a tmpfs";
        SafetyTest::SetUp();
    }

    void TearDown() override {
        if (m_isMounted)
            ::umount2(QFile::encodeName(disk), MNT_DETACH);
    }

    Confinement leaveOnly(qint64 bytes) const {
        if (!m_isMounted)
            return {.fileBytes = bytes};
        makeRoom();
        scratch.write("store/filler", std::string(QStorageInfo(disk).bytesAvailable() - bytes, 'x'));
        return {};
    }

    void makeRoom() const { QFile::remove(disk + "/filler"); }

    void expectRefused(const QString& path, const QStringList& command, qint64 room) const {
        SCOPED_TRACE(command.first().toStdString() + " with " + std::to_string(room) + " bytes");
        const QString before = contentOf(path);
        const CommandResult result = runOn(path, command, leaveOnly(room));
        makeRoom();
        EXPECT_EQ(result.exitCode, 3);
        EXPECT_THAT(result.errors, testing::AllOf(Says(disk), Says("space"), Says("Nothing was changed")));
        EXPECT_EQ(contentOf(path), before);
        EXPECT_THAT(QDir(disk).entryList({"*partial*", "*backup*"}), testing::IsEmpty());
    }

    const QString disk = QFileInfo(database).absolutePath();

private:
    bool m_isMounted = false;
};

TEST_P(FullDisk, ImportTriageAndBackupChangeNothing) {
    const QStringList import{"import", manyNights("long", 100)};
    const QStringList triage{"triage", finding, "fixed", "--note", QString(100'000, 'n')};
    const QStringList backup{"backup", disk + "/backup.sqlite"};
    for (const QStringList& command : {import, triage, backup}) {
        for (const qint64 room : {0, 64 << 10})
            expectRefused(database, command, room);
    }
    expectRefused(database, import, 2 << 20);
    expectTriageKept(database);
    EXPECT_EQ(runOn(database, import).exitCode, 0);
}

TEST_P(FullDisk, AMigrationChangesNothing) {
    const QString old = disk + "/old.sqlite";
    makeOldDatabase(old, 10);
    const QString before = contentOf(old);
    expectRefused(old, {"undo"}, 0);
    expectRefused(old, {"imports"}, 512 << 10);
    if (GetParam()) { // room for its backup, and not for its log as well
        EXPECT_EQ(runOn(old, {"imports"}, leaveOnly(QFileInfo(old).size() + (128 << 10))).exitCode, 3);
        makeRoom();
        EXPECT_EQ(contentOf(old), before);
        EXPECT_EQ(contentOf(old + ".schema4.backup"), before);
    }
    EXPECT_EQ(runOn(old, {"builds", "--lane", "old", "--json"}).json().size(), 10U);
}

TEST_P(FullDisk, TheDatabaseCanStillBeReadAndSavedElsewhere) {
    const Confinement full = leaveOnly(0);
    expectTriageKept(database, full);
    if (GetParam()) {
        ASSERT_EQ(runOn(database, {"backup", scratch.path("rescued.sqlite")}).exitCode, 0);
        expectTriageKept(scratch.path("rescued.sqlite"));
    }
}

INSTANTIATE_TEST_SUITE_P(On, FullDisk, testing::Bool(),
                         [](const auto& kind) { return kind.param ? "Tmpfs" : "FileSizeLimit"; });

} // namespace nightjar::test

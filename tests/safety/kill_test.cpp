#include "tests/safety/safety_fixture.h"

#include <QDir>

namespace nightjar::test {
namespace {

qint64 bytesOf(const QString& path) {
    return QFileInfo(path).size();
}

qint64 partialBytesIn(const QDir& folder) {
    const QFileInfoList partials = folder.entryInfoList({"*partial*"}, QDir::Files, QDir::Size);
    return partials.isEmpty() ? -1 : partials.first().size();
}

} // namespace

// Each kill waits for a file to reach some size, and not for a time, so that it lands inside on any machine.
using Kill = SafetyTest;

TEST_F(Kill, AnImportIsStoredWholeOrNotAtAllAndCanBeRepeated) {
    const QString nights = manyNights("long", 150);
    const QString before = contentOf(database);
    const qint64 step = bytesOf(nights) / 5;
    // The log fills up until the commit, and is then copied into the file.
    std::vector<std::pair<QString, qint64>> moments{{"-shm", 1}, {"-wal", 1}};
    for (int i = 1; i <= 5; ++i)
        moments.emplace_back("-wal", i * step);
    for (int i = 0; i < 3; ++i)
        moments.emplace_back("", bytesOf(database) + 1 + i * step);

    int undone = 0;
    for (const auto& moment : moments) {
        const Scratch round;
        const QString copy = round.database();
        QFile::copy(database, copy);
        RunningProgram import(copy, {"import", nights});
        catchWhile(import, [&] { return bytesOf(copy + moment.first) >= moment.second; });
        const bool wasKilled = import.kill();
        const bool hadWritten = bytesOf(copy + "-wal") > 0;

        const std::size_t stored = runOn(copy, {"builds", "--json"}).json().size() - storyNights().size();
        ASSERT_THAT(stored, testing::AnyOf(0U, 150U));
        EXPECT_EQ(contentOf(copy) == before, stored == 0);
        undone += wasKilled && hadWritten && stored == 0 ? 1 : 0;
        const Json again = runOn(copy, {"import", nights, "--json"}).json();
        EXPECT_EQ(again.at("added"), 150 - stored);
        EXPECT_EQ(again.at("unchanged"), stored);
        expectTriageKept(copy);
    }
    EXPECT_GT(undone, 0) << "no kill landed inside the transaction";
}

TEST_F(Kill, ABackupLeavesTheOldOneAndTheNextClearsUp) {
    ASSERT_EQ(runOn(database, {"import", manyNights("long", 200)}).exitCode, 0);
    const QString target = scratch.path("backups/kept.sqlite");
    bool landedInside = false;
    for (int attempt = 0; attempt < 20 && !landedInside; ++attempt) {
        scratch.write("backups/kept.sqlite", "the old one");
        RunningProgram backup(database, {"backup", target, "--force"});
        catchWhile(backup, [&] { return partialBytesIn(QFileInfo(target).dir()) > 0; });
        backup.kill();
        landedInside = !filesBeside(target).isEmpty();
    }
    ASSERT_TRUE(landedInside);
    EXPECT_EQ(readFile(target), "the old one");

    const QString next = scratch.path("backups/next.sqlite");
    ASSERT_EQ(runOn(database, {"backup", next}).exitCode, 0);
    EXPECT_EQ(filesBeside(next), QStringList{"kept.sqlite"});
}

class KillMigration : public testing::Test {
protected:
    void SetUp() override {
        makeOldDatabase(original.database(), 16);
        before = contentOf(original.database());
        QFile::copy(original.database(), original.path("migrated"));
        ASSERT_EQ(runOn(original.path("migrated"), {"imports"}).exitCode, 0);
        after = contentOf(original.path("migrated"));
        ASSERT_NE(before, after);
    }

    static QString backupOf(const QString& path) { return path + ".schema4.backup"; }

    /// True if the migration had begun, and had not been committed.
    bool killWhen(const std::function<bool(const QString&)>& isTime) const {
        const Scratch round;
        const QString copy = round.database();
        QFile::copy(original.database(), copy);
        RunningProgram migration(copy, {"imports"});
        catchWhile(migration, [&] { return isTime(copy); });
        migration.kill();
        const bool hadBegun = QFile::exists(backupOf(copy)) || partialBytesIn(QFileInfo(copy).dir()) >= 0;
        if (QFile::exists(backupOf(copy))) {
            EXPECT_EQ(contentOf(backupOf(copy)), before);
        }
        // Looked at in a copy, so that it is Nightjar that has to recover the real one.
        const Scratch aside;
        QFile::copy(copy, aside.database());
        QFile::copy(copy + "-wal", aside.database() + "-wal");
        const QString left = contentOf(aside.database());
        EXPECT_THAT(left, testing::AnyOf(before, after));

        EXPECT_EQ(runOn(copy, {"imports"}).exitCode, 0);
        EXPECT_EQ(contentOf(copy), after);
        EXPECT_EQ(contentOf(backupOf(copy)), before);
        EXPECT_EQ(partialBytesIn(QFileInfo(copy).dir()), -1);
        return hadBegun && left == before;
    }

    /// The moment may pass between two looks, on a busy machine.
    bool landsInside(const std::function<bool(const QString&)>& isTime) const {
        for (int attempt = 0; attempt < 30; ++attempt) {
            if (killWhen(isTime))
                return true;
        }
        return false;
    }

    Scratch original;
    QString before;
    QString after;
};

TEST_F(KillMigration, LeavesTheOldSchemaOrTheNewAndAWholeBackup) {
    EXPECT_TRUE(landsInside([](const QString& path) { return partialBytesIn(QFileInfo(path).dir()) >= 0; }));
    EXPECT_TRUE(landsInside([](const QString& path) { return partialBytesIn(QFileInfo(path).dir()) > 500'000; }));
    EXPECT_TRUE(landsInside([](const QString& path) { return QFile::exists(backupOf(path)); }));
    const auto hasLogged = [](const QString& path) { return bytesOf(path + "-wal") > 0; };
    EXPECT_TRUE(landsInside(hasLogged));
    killWhen([&](const QString& path) { return bytesOf(path) != bytesOf(original.database()); });
}

} // namespace nightjar::test

#include "models/store/database.h"
#include "tests/safety/safety_fixture.h"

#include <SQLiteCpp/Database.h>

namespace nightjar::test {

class Refusal : public SafetyTest {
protected:
    static constexpr qsizetype pageBytes = 16384;

    void expectRefused(const QByteArray& content, const char* advice,
                       const std::vector<QStringList>& commands = {
                           {"builds"}, {"export"}, {"import", "--sample"}, {"undo"}, {"backup"}}) const {
        const QString path = scratch.write("suspect/history.sqlite", content.toStdString());
        for (const QStringList& command : commands) {
            const CommandResult result = runOn(path, command);
            EXPECT_EQ(result.exitCode, 2) << command.first().toStdString();
            EXPECT_THAT(result.errors, testing::AllOf(Says(path), Says(advice), Says("not changed")));
            EXPECT_TRUE(readFile(path) == content);
            EXPECT_THAT(filesBeside(path), testing::IsEmpty());
        }
    }

    qsizetype startOf(const QString& table) const {
        const QStringList page = querySql(database, "SELECT rootpage FROM sqlite_master WHERE name = '" + table + "'");
        return (page.first().toInt() - 1) * pageBytes;
    }

    QByteArray overwrittenAt(qsizetype offset) const {
        return readFile(database).replace(offset, 64, QByteArray(64, 'U'));
    }
};

TEST_F(Refusal, OfOverwrittenBytes) {
    const qsizetype inANight = readFile(database).indexOf("\"generated_at\"");
    for (const qsizetype offset : {qsizetype{0}, qsizetype{100}, startOf("results"), startOf("edits"),
                                   startOf("source_files"), startOf("documents_by_kind") + pageBytes - 64, inANight}) {
        SCOPED_TRACE(offset);
        expectRefused(overwrittenAt(offset), "restore a backup");
    }
}

TEST_F(Refusal, OfAFileCutShort) {
    const QByteArray whole = readFile(database);
    for (const qsizetype length : {qsizetype{1}, qsizetype{50}, 3 * pageBytes, whole.size() - 1}) {
        SCOPED_TRACE(length);
        expectRefused(whole.first(length), "restore a backup");
    }
}

TEST_F(Refusal, OfALargeFileComesBeforeAnyWriteAndWhenAReadMeetsTheDamage) {
    executeSql(database, "CREATE TABLE ballast AS SELECT zeroblob(17 << 20)");
    expectRefused(overwrittenAt(startOf("source_files")), "restore a backup", {{"import", "--sample"}, {"backup"}});
    expectRefused(overwrittenAt(startOf("results")), "restore a backup", {{"builds"}});
    ASSERT_EQ(runOn(database, {"import", "--sample"}).exitCode, 0);
    executeSql(database, "UPDATE documents SET body = substr(body, 1, 100)");
    expectRefused(readFile(database), "restore a backup", {{"builds"}, {"export"}, {"import", "--sample"}, {"backup"}});
}

TEST_F(Refusal, OfALargeFileStillComesAfterAQuietCheckAhead) {
    executeSql(database, "CREATE TABLE ballast AS SELECT zeroblob(17 << 20)");
    const QByteArray content = overwrittenAt(startOf("source_files"));
    const QString path = scratch.write("suspect/history.sqlite", content.toStdString());
    verifyAheadOfWriting(path);
    EXPECT_THAT(errorOf([&] { withDatabase(path, Access::Write, [](SQLite::Database&) {}); }),
                Says("restore a backup"));
    EXPECT_TRUE(readFile(path) == content);
}

TEST_F(Refusal, OfAnOlderDamagedFileComesBeforeItsMigration) {
    const QString old = scratch.path("old.sqlite");
    makeOldDatabase(old, 1);
    executeSql(old, "UPDATE documents SET body = substr(body, 1, 100)");
    expectRefused(readFile(old), "restore a backup");
}

TEST_F(Refusal, OfANewerSchema) {
    executeSql(database, "PRAGMA user_version = 999");
    expectRefused(readFile(database), "upgrade Nightjar");
}

TEST_F(Refusal, OfAnotherProgramsFileLeavesEvenItsLog) {
    const QString other = scratch.path("other.sqlite");
    executeSql(other, "CREATE TABLE contacts (name)");
    expectRefused(readFile(other), "another program's");

    SQLite::Database owner(other.toStdString(), SQLite::OPEN_READWRITE);
    owner.exec("PRAGMA journal_mode = WAL; INSERT INTO contacts VALUES ('a')");
    const QString crashed = scratch.path("crashed.sqlite");
    QFile::copy(other, crashed);
    QFile::copy(other + "-wal", crashed + "-wal");
    EXPECT_EQ(runOn(crashed, {"import", "--sample"}).exitCode, 2);
    EXPECT_TRUE(readFile(crashed) == readFile(other));
    EXPECT_TRUE(readFile(crashed + "-wal") == readFile(other + "-wal"));
}

} // namespace nightjar::test

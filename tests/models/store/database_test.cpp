#include "models/import/importer.h"
#include "models/store/history_loader.h"
#include "models/summary/output_file.h"
#include "tests/support/testing.h"

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>

namespace nightjar::test {
namespace {

void runSql(const QString& path, const char* sql) {
    SQLite::Database(path.toStdString(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
}

void expectRefusedUntouched(const QString& path, const char* advice) {
    const QByteArray before = readFile(path);
    EXPECT_THAT(errorOf([&] { importPaths(path, samplePaths()); }), testing::AllOf(Says(path), Says(advice)));
    EXPECT_THAT(errorOf([&] { loadHistory(path); }), Says(advice));
    EXPECT_TRUE(readFile(path) == before);
}

} // namespace

TEST(Database, ReadingCreatesNoFile) {
    const Scratch scratch;
    EXPECT_TRUE(loadHistory(scratch.database())->isEmpty());
    EXPECT_FALSE(QFile::exists(scratch.database()));
}

TEST(Database, RefusesAnotherProgramsFile) {
    const Scratch scratch;
    runSql(scratch.database(), "CREATE TABLE contacts (name)");
    expectRefusedUntouched(scratch.database(), "another program's");
    expectRefusedUntouched(scratch.write("notes.txt", std::string(500, 'x')), "not a Nightjar database");
}

TEST(Database, RefusesANewerSchema) {
    const Scratch scratch;
    importPaths(scratch.database(), samplePaths());
    runSql(scratch.database(), "PRAGMA user_version = 999");
    expectRefusedUntouched(scratch.database(), "newer Nightjar");
}

TEST(Database, AnOlderSchemaIsBackedUpAndMigratedWhole) {
    const Scratch scratch;
    importPaths(scratch.database(), samplePaths());
    runSql(scratch.database(), "DROP TABLE edits; DROP TABLE finding_anchors; PRAGMA user_version = 1");
    EXPECT_EQ(loadHistory(scratch.database())->builds.size(), 34U);
    SQLite::Database backup((scratch.database() + ".schema1.backup").toStdString());
    EXPECT_EQ(backup.execAndGet("PRAGMA user_version").getInt(), 1);
    EXPECT_EQ(backup.execAndGet("SELECT count(*) FROM builds").getInt(), 34);
}

TEST(Database, IsNeverOverwrittenByAnExport) {
    const Scratch scratch;
    importPaths(scratch.database(), samplePaths());
    EXPECT_THAT(errorOf([&] { writeFile(scratch.database(), QByteArray("[]")); }), Says("not overwritten"));
    EXPECT_EQ(loadHistory(scratch.database())->builds.size(), 34U);
}

} // namespace nightjar::test

#include "models/ingest/importer.h"
#include "models/report/summary.h"
#include "models/store/history_loader.h"
#include "tests/support/synthetic_sweep.h"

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
    runSql(scratch.database(),
           QByteArray(readFile(":/schema/1.sql") + R"(PRAGMA application_id = 0x4E4A4152; PRAGMA user_version = 1;
        INSERT INTO documents VALUES (1, 'nightly', 'aa', 'here', 0, '{}');
        INSERT INTO builds (id, lane, generated_at, revision) VALUES (1, 'gate', 0, 1);
        INSERT INTO reproductions (local_build_id, cell, outcome, log) VALUES (1, 'a::b', 'reproduced', 'the log');
        INSERT INTO documents VALUES (2, 'parity', 'abcdef0123', 'here', 0, ')" +
                      QByteArray::fromStdString(parityReport(3, 2).dump()) + "')"));
    const HistoryPtr history = loadHistory(scratch.database());
    EXPECT_EQ(history->builds.size(), 1U);
    EXPECT_EQ(history->reproductions.at(0).log, "the log");
    EXPECT_EQ(history->requireArtifact("A-abcdef0").sweep()->points.size(), 3U);
    SQLite::Database backup((scratch.database() + ".schema1.backup").toStdString());
    EXPECT_EQ(backup.execAndGet("PRAGMA user_version").getInt(), 1);
    EXPECT_EQ(backup.execAndGet("SELECT count(*) FROM documents").getInt(), 2);
}

TEST(Database, IsNeverOverwrittenByAnExport) {
    const Scratch scratch;
    importPaths(scratch.database(), samplePaths());
    EXPECT_THAT(errorOf([&] { writeFile(scratch.database(), QByteArray("[]")); }), Says("not overwritten"));
    EXPECT_EQ(loadHistory(scratch.database())->builds.size(), 34U);
}

} // namespace nightjar::test

#include "models/core/wording.h"
#include "models/ingest/importer.h"
#include "models/report/summary.h"
#include "models/store/history_loader.h"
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

TEST(Database, RefusesASchemaThatWasNeverReleased) {
    const Scratch scratch;
    importPaths(scratch.database(), samplePaths());
    runSql(scratch.database(), "PRAGMA user_version = 3");
    expectRefusedUntouched(scratch.database(), "before Nightjar's first release");
}

TEST(Database, KeepsPropertiesDefinitionsSamplesAndValuesThatAreNotFinite) {
    const Scratch scratch;
    importPaths(scratch.database(), {scratch.write("night.json", R"({"generated_at": "2019-01-01",
        "build": {"GPU": {"name": "H100", "count": 8}, "run_id": 7, "repo": "git@example.org:a/b.git", "commit": "ABCDEF12"},
        "entries": [{"entry": "ns::gemm<a::b>", "verdict": "pass", "metrics": {"summary": {"loss": NaN, "peak": -Infinity,
            "t": {"samples": [3, 1, 2], "unit": "us", "direction": "lower", "role": "timing", "label": "kernel time"}}}}]})")});
    const HistoryPtr history = loadHistory(scratch.database());
    const Build& build = history->builds.at(0);
    EXPECT_TRUE(build.properties == (Properties{{"gpu.name", "H100"}, {"gpu.count", "8"}}));
    EXPECT_EQ(build.commit.url(), "https://example.org/a/b/commit/abcdef12");
    const Result& result = build.results.at(0);
    EXPECT_EQ(result.cell, "ns::gemm<a::b>");
    EXPECT_EQ(result.kind, RowKind::Cell);
    EXPECT_TRUE(result.metric("t") == (Metric{"t", "us", Direction::Lower, Role::Timing, "kernel time"}));
    EXPECT_EQ(result.value("t"), 2);
    EXPECT_THAT(result.measurements.samples().value(2), testing::ElementsAre(3, 1, 2));
    EXPECT_EQ(result.value("loss"), std::nullopt);
    EXPECT_EQ(valueText(Metric(), result.measured("loss")), "NaN");
    EXPECT_EQ(valueText(Metric(), result.measured("peak")), "-Infinity");
}

TEST(Database, IsNeverOverwrittenByAnExport) {
    const Scratch scratch;
    importPaths(scratch.database(), samplePaths());
    EXPECT_THAT(errorOf([&] { writeFile(scratch.database(), QByteArray("[]")); }), Says("not overwritten"));
    EXPECT_EQ(loadHistory(scratch.database())->builds.size(), 34U);
}

} // namespace nightjar::test

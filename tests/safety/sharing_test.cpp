#include "tests/safety/safety_fixture.h"

#include <SQLiteCpp/Database.h>

#include <list>

namespace nightjar::test {

class Sharing : public SafetyTest {
protected:
    /// Four imports, two of them of the same file, with a reader after each.
    void importAtOnce(const QString& path, std::size_t buildsBefore) const {
        std::list<RunningProgram> imports;
        std::list<RunningProgram> readers;
        for (const QString& file :
             {manyNights("a", 10), manyNights("b", 10), manyNights("c", 10), scratch.path("a.json")}) {
            imports.emplace_back(path, QStringList{"import", file, "--json"});
            readers.emplace_back(path, QStringList{"builds", "--json"});
        }
        int added = 0;
        for (RunningProgram& import : imports) {
            const CommandResult result = import.result();
            ASSERT_EQ(result.exitCode, 0) << result.errors.toStdString();
            added += result.json().at("added").get<int>();
        }
        for (RunningProgram& reader : readers) {
            const CommandResult result = reader.result();
            ASSERT_EQ(result.exitCode, 0) << result.errors.toStdString();
            EXPECT_EQ(result.json().size() % 10, buildsBefore % 10) << "it saw a part of an import";
        }
        EXPECT_EQ(added, 30);
        EXPECT_EQ(runOn(path, {"builds", "--json"}).json().size(), buildsBefore + 30);
        EXPECT_EQ(querySql(path, "SELECT * FROM pragma_integrity_check, pragma_journal_mode"),
                  QStringList({"ok", "wal"}));
    }
};

TEST_F(Sharing, ImportsAndReadersRunAtOnce) {
    importAtOnce(database, storyNights().size());
    expectTriageKept(database);
}

TEST_F(Sharing, TheyAgreeOnWhoCreatesTheDatabase) {
    for (int round = 0; round < 3; ++round)
        importAtOnce(scratch.path(QString("new-%1/history.sqlite").arg(round)), 0);
}

TEST_F(Sharing, TheyAgreeOnWhoMigratesIt) {
    const QString old = scratch.path("old.sqlite");
    makeOldDatabase(old, 1);
    const QString before = contentOf(old);
    importAtOnce(old, querySql(old, "SELECT DISTINCT lane || generated_at FROM builds").size());
    EXPECT_EQ(contentOf(old + ".schema4.backup"), before);
}

TEST_F(Sharing, ABackupServesAsTheDatabase) {
    const QString backup = scratch.path("backup.sqlite");
    ASSERT_EQ(runOn(database, {"backup", backup}).exitCode, 0);
    const QByteArray saved = readFile(backup);
    expectTriageKept(backup);
    EXPECT_TRUE(readFile(backup) == saved) << "reading changed it";
    importAtOnce(backup, storyNights().size());
}

TEST_F(Sharing, ABackupDuringAWriteHoldsJustWhatWasCommitted) {
    const QString backup = scratch.path("backup.sqlite");
    // While this is open, what is committed stays in the log, where a plain copy of the file would miss it.
    SQLite::Database writer(database.toStdString(), SQLite::OPEN_READWRITE);
    writer.exec("UPDATE edits SET issue_url = 'https://example.org/1'");
    const QString committed = contentOf(database);
    writer.exec("BEGIN IMMEDIATE; DELETE FROM edits; CREATE TABLE ballast AS SELECT zeroblob(4 << 20)");
    ASSERT_GT(QFileInfo(database + "-wal").size(), 1 << 20);

    EXPECT_EQ(runOn(database, {"backup", backup}).exitCode, 0);
    EXPECT_EQ(contentOf(backup), committed);
    expectTriageKept(backup);
    EXPECT_THAT(runOn(backup, {"backup", database, "--force"}).errors, Says("in use"));
}

} // namespace nightjar::test

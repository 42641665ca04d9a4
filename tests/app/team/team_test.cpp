#include "models/analysis/findings/reopening.h"
#include "models/ingest/importer.h"
#include "models/ingest/team/triage_exchange.h"
#include "models/store/annotation_store.h"
#include "tests/app/cli_fixture.h"
#include "tests/app/window_fixture.h"
#include "tests/support/git_repository.h"

#include <QCheckBox>
#include <QLineEdit>

namespace nightjar::test {
namespace {

std::vector<Json> nightsOfAFailure() {
    return {night(0, {row(smokeCell, "pass", 5.5)}), night(1, {row(smokeCell, "fail", 5.6)})};
}

} // namespace

TEST_F(CliTest, AnEditGoesToTheSharedFolderAtOnceAndAnUndoToo) {
    const QString theirs = scratch.path("theirs.sqlite");
    const QString folder = QFileInfo(scratch.write("shared/nights.json", Json(nightsOfAFailure()).dump())).path();
    ASSERT_EQ(run({"source", "add", folder, "--share"}).exitCode, 0);
    ASSERT_EQ(run({"source", "add", folder, "--project", "lab", "--db", theirs}).exitCode, 0);
    ASSERT_EQ(run({"sync"}).exitCode, 0);
    const auto theirState = [&] {
        EXPECT_EQ(run({"sync", "--db", theirs}).exitCode, 0);
        return run({"findings", "--json", "--db", theirs}).json().at(0)["state"];
    };
    run({"triage", run({"findings", "--json"}).json().at(0)["id"].get<QString>(), "expected"});
    EXPECT_EQ(theirState(), "expected");
    run({"undo"});
    EXPECT_EQ(theirState(), "open");
    EXPECT_EQ(QDir(folder).entryList(QDir::Files | QDir::Hidden).size(), 2);
    EXPECT_EQ(run({"source", "add", "https://example.invalid/data.json", "--share"}).exitCode, 2);
}

TEST_F(CliTest, AColleaguesCulpritArrivesWithoutAnythingToRun) {
    GitRepository repository(scratch);
    const QString before = QDir::currentPath();
    QDir::setCurrent(repository.path());
    for (int day = 0; day < 4; ++day) {
        repository.commit(day == 2 ? 4 : 1, [](int i) { return i >= 3 ? "exit 1" : "true"; });
        run({"record", "--time", QString("2026-08-%1").arg(10 + day), "--", "sh", "state"});
    }
    const QString id = run({"findings", "--json"}).json().at(0)["id"].get<QString>();
    EXPECT_EQ(run({"bisect", id, "--setup", "true own-set-up", "--", "sh", "state"}).exitCode, 0);
    QDir::setCurrent(before);

    const CommandResult exported = run({"export", "--triage"});
    EXPECT_THAT(exported.output, testing::Not(testing::AnyOf(Says("own-set-up"), Says(repository.path()))));
    Json file = exported.json();
    file["records"].at(0)["bisection"].update({{"command", {"their-program"}}, {"setup", "their-program"}});

    const QString theirs = scratch.path("theirs.sqlite");
    EXPECT_THAT(run({"import", scratch.write("t.json", file.dump()), "--db", theirs}).errors, Says("for later"));
    run({"import", "-", "--project", "lab", "--db", theirs}, run({"export"}).output.toUtf8());
    const Json finding = run({"findings", "--json", "--db", theirs}).json().at(0);
    EXPECT_EQ(finding["culprits"].at(0)["first_bad"].get<QString>(), repository.commits.at(3));
    EXPECT_THAT(run({"summary", finding["id"].get<QString>(), "--db", theirs}).output,
                testing::AllOf(Says("Change 3"), Says("It was run by"), testing::Not(Says("their-program"))));
    EXPECT_THAT(run({"export", "--triage", "--db", theirs}).output, testing::Not(Says("their-program")));
    EXPECT_EQ(run({"experiments", "--json", "--db", theirs}).json(), Json::array());
}

TEST_F(WindowTest, ADroppedTriageFileIsMergedAndASharedFolderFollowsEachEdit) {
    const Scratch colleague;
    importPaths(colleague.database(), {colleague.write("in.json", Json(nightsOfAFailure()).dump())},
                {.project = "lab"});
    const auto noteIn = [](const Analysis& analysis, const QString& note) {
        const Finding& finding = analysis.findings.at(0);
        return AnchoredEdit{TriageEdit{finding.id, {.note = note}, scopeOf(analysis, finding)}, finding.anchor()};
    };
    const auto shows = [this](const QString& note) {
        return eventually([&] { return window.workspace().analysis().findings.at(0).triage.note == note; });
    };
    storeEdits(colleague.database(), {noteIn(*loadAnalysis(colleague.database()), "dropped")});
    importAndWait(nightsOfAFailure());
    drop(colleague.write("t.json", exportTriage(colleague.database()).toStdString()));
    ASSERT_TRUE(shows("dropped"));

    const Scratch shared;
    const QDir folder(shared.path(""));
    find<QAction>("Sources and Imports…").trigger();
    find<QLineEdit>("Source location").setText(folder.path());
    find<QCheckBox>("Share triage").setChecked(true);
    click("Add source");
    ASSERT_TRUE(eventually([&] { return text("Sources status").contains("Your triage is kept in"); }));
    const QString file = folder.filePath(folder.entryList(QDir::Files).at(0));
    window.workspace().editTogether({noteIn(window.workspace().analysis(), "from the window")});
    ASSERT_TRUE(eventually([&] { return readFile(file).contains("from the window"); }));

    importPaths(colleague.database(), {file});
    storeEdits(colleague.database(), {noteIn(*loadAnalysis(colleague.database()), "an answer")});
    addSharedFolder(colleague.database(), {folder.path()});
    EXPECT_TRUE(shows("an answer"));
}

} // namespace nightjar::test

#include "models/ingest/importer.h"
#include "tests/app/window_fixture.h"

#include <QAction>
#include <QProcess>

namespace nightjar::test {

TEST_F(WindowTest, PicksUpWhatAnotherProcessImports) {
    const QString nights = scratch.write("nights.json", Json(storyNights()).dump());
    ASSERT_EQ(QProcess::execute(builtProgram("nightjar"), {"import", nights, "--db", scratch.database()}), 0);
    ASSERT_TRUE(eventually([this] { return window.workspace().history().builds.size() == 13; }));
    EXPECT_FALSE(window.workspace().analysis().findings.empty());
}

TEST_F(WindowTest, AnEditDoesNotHideANightThatArrivedJustBeforeIt) {
    importAndWait({night(0, {row(smokeCell, "fail", 1)})});
    importPaths(scratch.database(), {scratch.write("next.json", night(1, {row(smokeCell, "fail", 1)}).dump())});
    window.workspace().edit(TriageEdit{window.workspace().analysis().findings.at(0).id, {.note = "mine"}});
    waitForReload();
    EXPECT_EQ(window.workspace().history().builds.size(), 2U);
    EXPECT_EQ(window.workspace().analysis().findings.at(0).triage.note, "mine");
}

TEST_F(WindowTest, ALongHistoryShowsBeforeItsFindingsAndClaimsNothingMeanwhile) {
    std::vector<Json> nights;
    for (int day = 0; day < 100; ++day) {
        std::vector<Json> rows;
        rows.reserve(100);
        for (int cell = 0; cell < 100; ++cell)
            rows.push_back(row(QString("entry::%1").arg(cell), "pass", cell == 0 && day >= 50 ? 20 : 10));
        nights.push_back(night(day, rows));
    }
    QStringList meanwhile;
    const auto watching = QObject::connect(&window.workspace(), &Workspace::selectionChanged, &window, [&] {
        if (window.workspace().analysis().isPending) {
            meanwhile = {text("Health of gate"), text("Findings note")};
            EXPECT_FALSE(find<QAction>("Copy summary").isEnabled());
        }
    });
    importAndWait(nights);
    QObject::disconnect(watching);
    EXPECT_THAT(meanwhile, testing::ElementsAre("Gate 2019-04-10: 100 pass", Says("Working out")));
    EXPECT_THAT(text("Health of gate"), Says("1 regression"));
    EXPECT_NE(window.workspace().selectedFinding(), nullptr);
}

} // namespace nightjar::test

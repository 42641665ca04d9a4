#include "tests/app/window_fixture.h"
#include "tests/support/git_repository.h"
#include "views/charts/chart_view.h"

#include <QAction>
#include <QLineEdit>

namespace nightjar::test {

class BisectWindow : public WindowTest {
protected:
    void waitForRuns() {
        ASSERT_TRUE(eventually([this] { return !window.runs().isBusy() && !window.workspace().isLoading(); }));
    }
    void type(const QString& field, const QString& text) const { find<QLineEdit>("Bisect " + field).setText(text); }
    const Plot& plot() const { return find<ChartView>("Bisection chart").plot(); }

    GitRepository repository{scratch};
};

TEST_F(BisectWindow, AnImportedProjectIsAskedOnceAndGetsItsCulprit) {
    repository.commit(28, [](int i) { return i >= 19 ? "ms=13" : "ms=10"; });
    QString table = "name,unit,value,time,commit\n";
    for (int night = 0; night < 14; ++night)
        table += QString("gemm,ms,%1,2026-08-%2,%3\n")
                     .arg(night >= 10 ? 13 : 10)
                     .arg(10 + night)
                     .arg(repository.commits[2 * qsizetype{night}]);
    drop(scratch.write("nights.csv", table.toStdString()));
    ASSERT_TRUE(eventually([this] { return window.workspace().selectedFinding() != nullptr; }));
    EXPECT_THAT(text("Run note"),
                testing::AllOf(Says(repository.commits[18].left(8)), Says("first asks"), testing::Not(Says("wider"))));

    click("Reproduce");
    type("command", "sh bench.sh | tail -1");
    type("repository", scratch.path("nowhere"));
    click("Start bisection");
    EXPECT_THAT(text("Bisection problem"), Says("no git repository"));
    type("repository", repository.path());
    click("Start bisection");
    waitForRuns();
    EXPECT_THAT(text("Run stage"), Says("Reproduced"));
    EXPECT_THAT(text("Details"), testing::AllOf(Says("2 commits in between"), Says("Change 20")));

    click("Find the commit");
    waitForRuns();
    EXPECT_EQ(window.runs().count(), 2);
    EXPECT_LE(window.minimumSizeHint().width(), 1280);
    EXPECT_EQ(plot().x.slotCount, 3);
    EXPECT_EQ(plot().bands.at(0).x, (Range{0.5, 1.5}));
    for (const char* view : {"Run outcome", "Details"})
        EXPECT_THAT(text(view), Says("Culprit: " + repository.commits[19].left(8) + " Change 19"));
}

TEST_F(BisectWindow, SaysWhyItRunsAWiderRange) {
    QString table = "name,unit,value,time,commit\n";
    for (int night = 0; night < 18; ++night)
        table += QString("gemm,ms,%1,2026-08-%2,abcdef%2\n")
                     .arg(night >= 12  ? 13
                          : night == 8 ? 10.9
                                       : 10)
                     .arg(10 + night);
    drop(scratch.write("nights.csv", table.toStdString()));
    ASSERT_TRUE(eventually([this] { return window.workspace().selectedFinding() != nullptr; }));
    EXPECT_THAT(text("Run note"), testing::AllOf(Says("abcdef20 and abcdef23"), Says("noise may have misdated")));
}

TEST_F(BisectWindow, ShowsWhatRemainsAndResumesAfterCancel) {
    const QString hold = scratch.write("hold", "");
    const std::string waits = "test -e " + hold.toStdString() + " && sleep 100\n";
    repository.commit(9, [&](int i) { return (i % 8 != 0 ? waits : "") + (i >= 3 ? "exit 1" : "exit 0"); });
    find<QAction>("Bisect Any Range…").trigger();
    type("repository", repository.path());
    type("command", "sh bench.sh");
    type("good", repository.commits.first());
    type("bad", "main");
    click("Start bisection");
    ASSERT_TRUE(eventually([this] { return text("Run outcome").contains("Still suspect"); }));
    EXPECT_THAT(plot().bands.at(0).labels, testing::Contains("most likely these 8"));
    EXPECT_GE(plot().series.at(0).points.size(), 4U);

    click("Cancel run");
    waitForRuns();
    EXPECT_THAT(text("Run stage"), Says("Interrupted"));
    EXPECT_FALSE(QDir(qEnvironmentVariable("XDG_CACHE_HOME") + "/nightjar/work").exists());
    QFile::remove(hold);
    click("Resume");
    waitForRuns();
    EXPECT_EQ(window.runs().count(), 1);
    EXPECT_THAT(text("Run outcome"), Says("Culprit: " + repository.commits[3].left(8)));
}

} // namespace nightjar::test

#include "tests/app/url_catcher.h"
#include "tests/app/window_fixture.h"
#include "views/summary/summary_dialog.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QSignalSpy>
#include <QTableView>
#include <QTest>
#include <QTreeWidget>
#include <QUrlQuery>

namespace nightjar::test {

using testing::AllOf;

class FindingsWindow : public WindowTest {
protected:
    QString importRegression() {
        std::vector<Json> nights = storyNights();
        nights.resize(10);
        importAndWait(nights);
        return findings().at(0).id;
    }
    /// Three failures, each of an entry of its own and on another day.
    void importFailures() {
        std::vector<Json> nights;
        nights.reserve(4);
        for (int day = 0; day < 4; ++day)
            nights.push_back(
                night(day, {row("a::x", day > 0 ? "fail" : "pass", 1), row("b::x", day > 1 ? "fail" : "pass", 1),
                            row("c::x", day > 2 ? "fail" : "pass", 1)}));
        importAndWait(nights);
    }
    QTreeWidget& inbox() { return find<QTreeWidget>("Findings"); }
    QStringList rowTexts(int section, int row) {
        QStringList texts;
        for (int column = 0; column < inbox().columnCount(); ++column)
            texts << inbox().topLevelItem(section)->child(row)->text(column);
        texts.removeAll(QString());
        return texts;
    }
    const std::vector<Finding>& findings() { return window.workspace().analysis().findings; }
};

TEST_F(FindingsWindow, TheOverviewLeadsToTrendsAndReproduce) {
    const QString id = importRegression();
    EXPECT_EQ(text("Health of gate"), "Gate 2019-01-10: 2 pass; open: 1 regression");
    openPage("Verdicts");
    EXPECT_EQ(window.workspace().selection().findingId, id);
    openPage("Overview");
    QTest::keyClick(&inbox(), Qt::Key_Return);
    EXPECT_TRUE(find<QWidget>("Trend charts").isVisible());
    EXPECT_EQ(find<QComboBox>("Metric").currentText(), "tokens_per_sec");

    openPage("Overview");
    // With no uv to ask, the size is estimated, and no index is reached.
    {
        const ScopedVariable withoutUv("PATH", scratch.path("no programs"));
        click("Reproduce");
        ASSERT_TRUE(eventually([this] { return text("Stack download").contains("It installs uv there too"); }));
    }
    click("Quick look instead");
    ASSERT_TRUE(eventually([this] { return text("Run outcome").contains("Inconclusive. tokens_per_sec is"); }));
}

TEST_F(FindingsWindow, TriageIsStoredAndUndone) {
    importRegression();
    find<QWidget>("Triage state").setFocus();
    QTest::keyClick(&find<QComboBox>("Triage state"), Qt::Key_Down);
    QTest::keyClicks(&find<QLineEdit>("Triage note"), "bisecting");
    waitForReload();
    QTest::keyClick(&find<QLineEdit>("Triage note"), Qt::Key_Return);
    waitForReload();
    EXPECT_EQ(loadAnalysis(scratch.database())->findings.at(0).triage,
              (Triage{TriageState::Acknowledged, "bisecting"}));

    QTest::keyClicks(&find<QLineEdit>("Issue link"), "12\r");
    EXPECT_THAT(text("Triage problem"), Says("Not stored"));
    find<QAction>("Undo").trigger();
    waitForReload();
    EXPECT_EQ(find<QLineEdit>("Triage note").text(), "");
    EXPECT_EQ(findings().at(0).triage.state, TriageState::Acknowledged);
}

TEST_F(FindingsWindow, AFindingIsSplitAndAPointExcluded) {
    importAndWait({night(0, {row(smokeCell, "fail", 0), row(inferenceCell, "fail", 0)})});
    find<QAction>("Split…").trigger();
    find<QListWidget>("Cells to split off").item(0)->setCheckState(Qt::Checked);
    click("Confirm");
    waitForReload();
    EXPECT_EQ(findings().size(), 2U);

    find<QAction>("Exclude…").trigger();
    QTest::keyClicks(&find<QLineEdit>("Reason"), "bad node");
    click("Confirm");
    waitForReload();
    EXPECT_EQ(findings().size(), 1U);
    EXPECT_THAT(text("Details"), AllOf(Says("Excluded:"), Says("bad node")));
}

TEST_F(FindingsWindow, ASummaryIsPreviewedSavedAndOpenedAsAnIssue) {
    UrlCatcher browser;
    importRegression();
    find<QAction>("Summary…").trigger();
    EXPECT_THAT(text("Summary preview"), Says("tokens_per_sec fell 20%"));
    click("Open as GitHub issue");
    EXPECT_EQ(browser.url.path(), "/ROCm/aorta/issues/new");
    EXPECT_EQ(QUrlQuery(browser.url).queryItemValue("body", QUrl::FullyDecoded), text("Summary text"));

    choose("Summary format", "CSV");
    window.findChild<SummaryDialog*>()->saveAs(scratch.path("out.csv"));
    EXPECT_TRUE(readFile(scratch.path("out.csv")).startsWith("id,kind,"));
}

TEST_F(FindingsWindow, AnIssueTooLongForALinkGoesToTheClipboard) {
    UrlCatcher browser;
    Json failing = row(smokeCell, "fail", 0);
    failing["reasons"] = {std::string(9000, 'x')};
    importAndWait({night(0, {failing})});
    find<QAction>("Summary…").trigger();
    click("Open as GitHub issue");
    EXPECT_THAT(QUrlQuery(browser.url).queryItemValue("body", QUrl::FullyDecoded), Says("clipboard"));
    EXPECT_THAT(QApplication::clipboard()->text(), Says(QString(9000, 'x')));
}

TEST_F(FindingsWindow, CompareOpensOnTheTwoNewestVersionsAndCrossesLanes) {
    importAndWait(storyNights());
    openPage("Compare");
    EXPECT_THAT(text("Comparison tally"), Says("2 worse"));
    choose("After", "canary 2019-01-04");
    EXPECT_EQ(find<QTableView>("Compared verdicts").model()->index(0, 2).data().toString(), "fail");
    click("Comparison summary");
    EXPECT_THAT(text("Summary preview"), Says("From gate ROCm 7.2.4 (6 builds) to canary 2019-01-04"));
}

TEST_F(FindingsWindow, ARowSaysWhatHowMuchWhereSinceWhenAndWhatIsSuspected) {
    importRegression();
    EXPECT_THAT(rowTexts(0, 0), testing::ElementsAre("Throughput", "−20%", "inference_offline", "gate", "Jan 7",
                                                     "ROCm, torch, code", "open"));
    EXPECT_FALSE(find<QWidget>("Lane").isVisible());
}

TEST_F(FindingsWindow, SeveralRowsAreTriagedAtOnceAndNoNoteIsLost) {
    importFailures();
    QTest::keyClicks(&find<QLineEdit>("Triage note"), "first");
    QTest::keyClick(&inbox(), Qt::Key_Down, Qt::ShiftModifier);
    QTest::keyClicks(&find<QLineEdit>("Triage note"), "both");
    QTest::keyClicks(&find<QLineEdit>("Triage owner"), "infra");
    find<QAction>("Mark as Expected").trigger();
    waitForReload();
    EXPECT_EQ(findings().at(0).triage, Triage());
    EXPECT_EQ(window.workspace().selectedFinding(), &findings().at(0));
    EXPECT_EQ(findings().at(1).triage, (Triage{TriageState::Expected, "first both", {}, "infra"}));
    EXPECT_EQ(findings().at(2).triage, (Triage{TriageState::Expected, "both", {}, "infra"}));

    find<QAction>("Undo").trigger();
    waitForReload();
    EXPECT_EQ(findings().at(0).triage, (Triage{TriageState::Open, "first"}));
    EXPECT_EQ(findings().at(1).triage, Triage());
}

TEST_F(FindingsWindow, AProblemThatArrivesLaterIsMarkedAsNewAndToldOnce) {
    const QSignalSpy told(&window, &MainWindow::problemsAppeared);
    importFailures();
    EXPECT_EQ(told.size(), 0);
    importAndWait(
        {night(4, {row("a::x", "fail", 1), row("b::x", "fail", 1), row("c::x", "fail", 1), row("d::x", "fail", 1)})});
    EXPECT_THAT(inbox().topLevelItem(0)->text(0), Says("1 new since you looked"));
    EXPECT_EQ(rowTexts(0, 0).last(), "new");
    EXPECT_EQ(rowTexts(0, 1).last(), "open");
    window.workspace().reload();
    waitForReload();
    ASSERT_EQ(told.size(), 1);
    EXPECT_THAT(told.first().last().toString(), Says("d fails"));
}

} // namespace nightjar::test

#include "tests/app/window_fixture.h"

#include <QAccessible>
#include <QAction>
#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QScrollBar>
#include <QSplitter>
#include <QTableView>
#include <QTest>

namespace nightjar::test {

namespace {

class Navigation : public WindowTest {
protected:
    void SetUp() override {
        WindowTest::SetUp();
        importAndWait(storyNights());
    }

    /// To whatever has the focus, as a keyboard does.
    static void press(const QKeySequence& keys) {
        QTest::keySequence(QApplication::focusWidget(), keys);
        QTest::qWait(1);
    }

    void goTo(const QString& words) {
        press(Qt::CTRL | Qt::Key_K);
        QTest::keyClicks(&find<QLineEdit>("Go to"), words);
        QTest::keyClick(&find<QLineEdit>("Go to"), Qt::Key_Return);
        window.activateWindow();
        ASSERT_TRUE(
            eventually([this] { return window.findChild<QLineEdit*>("Go to") == nullptr && window.isActiveWindow(); }));
        QTest::qWait(1);
    }

    bool shows(const QString& page) const { return find<QAction>(page).isChecked(); }
    const Selection& selection() { return window.workspace().selection(); }
};

TEST_F(Navigation, GoToFindsCellsBuildsFindingsAndCommands) {
    goTo("inference_off");
    EXPECT_TRUE(shows("Trends"));
    EXPECT_TRUE(selection().cell.startsWith("inference_offline::"));
    EXPECT_THAT(find<QWidget>("Cells").property("text").toString(), Says("1 of"));

    goTo("canary 2019-01-04");
    EXPECT_TRUE(shows("Verdicts"));
    EXPECT_EQ(text("Inspector title"), "Build canary 2019-01-04");
    EXPECT_EQ(window.workspace().filter().lane.name, "canary");

    const QString id = window.workspace().analysis().findings.back().id;
    goTo(id);
    EXPECT_TRUE(shows("Overview"));
    EXPECT_EQ(selection().findingId, id);

    goTo("tokens_per_sec throughput");
    EXPECT_EQ(find<QComboBox>("Metric").currentText(), "tokens_per_sec");

    goTo("compare");
    EXPECT_TRUE(shows("Compare"));
}

TEST_F(Navigation, BackAndForwardRetraceWhatWasSeen) {
    const Selection finding = selection();
    EXPECT_FALSE(find<QAction>("Back").isEnabled());
    goTo("canary 2019-01-04");
    const Selection build = selection();
    press(Qt::CTRL | Qt::Key_2);

    press(Qt::ALT | Qt::Key_Left);
    EXPECT_TRUE(shows("Verdicts"));
    QTest::mouseClick(window.windowHandle(), Qt::BackButton, {}, {400, 300});
    EXPECT_TRUE(shows("Overview"));
    EXPECT_EQ(selection(), finding);
    EXPECT_EQ(window.workspace().filter().lane.name, "gate");

    press(Qt::ALT | Qt::Key_Right);
    EXPECT_EQ(selection(), build);
    EXPECT_EQ(window.workspace().filter().lane.name, "canary");
    press(Qt::CTRL | Qt::Key_4);
    EXPECT_FALSE(find<QAction>("Forward").isEnabled());
}

TEST_F(Navigation, BackTakesBackAJumpWithinTrends) {
    press(Qt::CTRL | Qt::Key_2);
    const QVariant allCells = find<QWidget>("Cells").property("text");
    goTo("inference_off");
    ASSERT_NE(find<QWidget>("Cells").property("text"), allCells);
    press(Qt::ALT | Qt::Key_Left);
    EXPECT_EQ(find<QWidget>("Cells").property("text"), allCells);
}

TEST_F(Navigation, AFindingIsChosenAndMarkedByKeyboardAlone) {
    const QString first = selection().findingId;
    press(Qt::Key_Down);
    ASSERT_NE(selection().findingId, first);
    press(Qt::CTRL | Qt::Key_M);
    QWidget* states = find<QComboBox>("Triage state").view();
    QTest::keyClick(states, Qt::Key_Down);
    QTest::keyClick(states, Qt::Key_Return);
    waitForReload();
    EXPECT_EQ(window.workspace().selectedFinding()->triage.state, TriageState::Acknowledged);
}

TEST_F(Navigation, TheOverviewSaysWhenTheFilterHidesFindings) {
    window.workspace().setFilter({.text = selection().findingId});
    EXPECT_THAT(text("Findings note"), Says("The filter hides"));
}

TEST_F(Navigation, ARestartComesBackToTheSamePlace) {
    openPage("Compare");
    choose("Before", "canary");
    const QString before = find<QComboBox>("Before").currentText();
    goTo("inference_off");
    choose("Metric", "tokens_per_sec");
    choose("ROCm", "10");
    click("Log scale");
    find<QSplitter>("Inspector splitter").setSizes({700, 500});
    const Filter filter = window.workspace().filter();
    ASSERT_TRUE(window.close());

    MainWindow next;
    next.openDatabase(scratch.database());
    next.show();
    ASSERT_TRUE(eventually([&] { return !next.workspace().isLoading(); }));
    EXPECT_EQ(next.workspace().filter(), filter);
    EXPECT_EQ(next.workspace().selection(), selection());
    EXPECT_TRUE(next.findChild<QAction*>("Trends")->isChecked());
    EXPECT_EQ(next.findChild<QComboBox*>("Metric")->currentText(), "tokens_per_sec");
    EXPECT_THAT(next.findChild<QWidget*>("Cells")->property("text").toString(), Says("1"));
    EXPECT_TRUE(next.findChild<QCheckBox*>("Log scale")->isChecked());
    EXPECT_EQ(next.findChild<QSplitter*>("Inspector splitter")->saveState(),
              find<QSplitter>("Inspector splitter").saveState());
    next.findChild<QAction*>("Compare")->trigger();
    EXPECT_EQ(next.findChild<QComboBox*>("Before")->currentText(), before);
}

TEST_F(Navigation, WhatIsNoLongerThereGivesWayToTheDefaults) {
    const Selection mostUrgent = selection();
    window.workspace().open(scratch.database(), {.lane = {"gone", {}}, .versions = {{"rocm", "0.1"}}},
                            {9999, "gone::cell", 0, "F-gone"});
    waitForReload();
    EXPECT_EQ(window.workspace().filter(), Filter());
    EXPECT_EQ(selection(), mostUrgent);
}

TEST_F(Navigation, AFileThatIsNoDatabaseIsNotCalledEmpty) {
    window.openDatabase(scratch.write("notes.txt", std::string(5000, 'x')));
    waitForReload();
    EXPECT_THAT(text("Start advice"), Says("could not be opened"));
}

TEST_F(Navigation, EveryControlHasAnAccessibleName) {
    for (const char* action : {"Trends", "Verdicts", "Compare", "Runs", "Sources and Imports…", "Summary…",
                               "Repeat or Inject a Fault…", "A/B Run…", "Run with AORTA Itself…", "Exclude…"})
        openPage(action);

    int controls = 0;
    for (QWidget* widget : window.findChildren<QWidget*>()) {
        const bool takesTab = (widget->focusPolicy() & Qt::TabFocus) != 0 && widget->focusProxy() == nullptr;
        const bool isInPopup = widget->window()->windowType() == Qt::Popup;
        if (!takesTab || isInPopup)
            continue;
        ++controls;
        // A combo box would pass its value off as its name.
        const QAccessibleInterface& accessible = *QAccessible::queryAccessibleInterface(widget);
        const bool isNamed = widget->inherits("QComboBox") ? !accessible.relations(QAccessible::Label).isEmpty()
                                                           : !accessible.text(QAccessible::Name).isEmpty();
        EXPECT_TRUE(isNamed || !widget->accessibleName().isEmpty())
            << widget->metaObject()->className() << ' ' << widget->objectName().toStdString() << " in "
            << widget->parent()->metaObject()->className();
    }
    EXPECT_GT(controls, 100);
}

TEST_F(Navigation, TheWheelChangesNothingThatIsStored) {
    auto& state = find<QComboBox>("Triage state");
    QWheelEvent turn({5, 5}, state.mapToGlobal(QPoint(5, 5)), {}, {0, -120}, Qt::NoButton, {}, Qt::NoScrollPhase,
                     false);
    QApplication::sendEvent(&state, &turn);
    waitForReload();
    EXPECT_EQ(window.workspace().selectedFinding()->triage.state, TriageState::Open);
}

TEST_F(Navigation, AFailingCellIsMarkedThroughItsFinding) {
    const Build& failing = *window.workspace().history().inLane("canary").front();
    window.workspace().select({failing.id, std::ranges::find(failing.results, Verdict::Fail, &Result::verdict)->cell});
    press(Qt::CTRL | Qt::Key_M);
    ASSERT_NE(window.workspace().selectedFinding(), nullptr);
    EXPECT_EQ(window.workspace().selectedFinding()->kind, FindingKind::Failure);
}

TEST_F(Navigation, ArrowsMoveInTheChartAsSoonAsItIsShown) {
    const qint64 firstBad = selection().buildId;
    press(Qt::CTRL | Qt::Key_T);
    press(Qt::Key_Left);
    EXPECT_NE(selection().buildId, firstBad);
}

TEST_F(Navigation, TheGridKeepsTheNewestNightInViewWhenItNarrows) {
    std::vector<Json> nights;
    nights.reserve(60);
    for (int day = 20; day < 80; ++day)
        nights.push_back(night(day, {row(smokeCell, "pass", 1)}));
    importAndWait(nights);
    window.workspace().select({});
    press(Qt::CTRL | Qt::Key_3);
    find<QSplitter>("Inspector splitter").setSizes({600, 600});
    QTest::qWait(1);
    const QScrollBar& bar = *find<QTableView>("Verdict grid").horizontalScrollBar();
    EXPECT_GT(bar.maximum(), 0);
    EXPECT_EQ(bar.value(), bar.maximum());
}

TEST_F(Navigation, AnotherDatabaseStartsWithTheDefaultChoices) {
    openPage("Trends");
    click("Log scale");
    window.openDatabase(scratch.path("other.sqlite"));
    EXPECT_FALSE(find<QCheckBox>("Log scale").isChecked());
    window.openDatabase(scratch.database());
    EXPECT_TRUE(find<QCheckBox>("Log scale").isChecked());
}

} // namespace

} // namespace nightjar::test

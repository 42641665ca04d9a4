#include "models/experiments/stacks/stack_experiment.h"
#include "tests/app/stacks/package_index.h"
#include "tests/app/window_fixture.h"

#include <QAction>
#include <QDialog>
#include <QLineEdit>
#include <QTableView>

namespace nightjar::test {

class StacksWindow : public WindowTest {
protected:
    void SetUp() override {
        if (PackageIndex::uv().isEmpty())
            GTEST_SKIP() << "uv is not on the PATH";
        WindowTest::SetUp();
    }

    void waitForRuns(int count) {
        ASSERT_TRUE(eventually([&] {
            return window.runs().count() == count && !window.runs().isBusy() && !window.workspace().isLoading();
        }));
    }
    const Finding& finding() { return window.workspace().analysis().findings.at(0); }
    RunRecord runOn(Machine::Gpu gpu) {
        const int before = window.runs().count();
        window.runs().run(stackExperiment(planStacks(finding(), {gpu})));
        waitForRuns(before + 1);
        return window.runs().record(0);
    }

    PackageIndex index{scratch};
};

TEST_F(StacksWindow, ReproduceAsksOnceAndLeadsOnToTheRelease) {
    const ScopedVariable change("STAND_IN_CHANGES_AT", "2.11");
    importAndWait(nightsOfANewStack());
    EXPECT_THAT(text("Run note"), Says("to try torch 2.10.0 → 2.13.0"));
    click("Reproduce");
    ASSERT_TRUE(eventually([this] { return find<QWidget>("Download and run").isEnabled(); }));
    EXPECT_THAT(text("Stack download"), Says("kB to build 2 environments"));
    EXPECT_TRUE(cachedEnvironments().empty());
    click("Download and run");
    waitForRuns(1);
    EXPECT_THAT(text("Run outcome"), testing::AllOf(Says("Reproduced"), Says("causes it"), Says("untested")));

    click("Find the commit");
    EXPECT_EQ(find<QLineEdit>("Versions bad").text(), "2.13.0");
    click("Start version bisection");
    waitForRuns(2);
    EXPECT_THAT(text("Run outcome"), Says("Culprit: 2.11.0"));

    const std::size_t built = cachedEnvironments().size();
    find<QAction>("Environments…").trigger();
    EXPECT_EQ(find<QTableView>("Environments").model()->rowCount(), built);
    click("Remove environment");
    EXPECT_TRUE(eventually([&] { return cachedEnvironments().size() == built - 1; }));
}

TEST_F(StacksWindow, CancellingTheBuildLeavesNothing) {
    const ScopedVariable tag("NIGHTJAR_TEST_TAG", scratch.database());
    scratch.writeScript("bin/uv", "[ \"$2\" != install ] || { echo stalled >&2; sleep 100; }\nexec " +
                                      PackageIndex::uv().toStdString() + " \"$@\"");
    const ScopedVariable path("PATH", scratch.path("bin") + ':' + qEnvironmentVariable("PATH"));
    importAndWait(nightsOfANewStack());
    window.runs().run(stackExperiment(planStacks(finding())));
    ASSERT_TRUE(eventually([this] { return window.runs().record(0).run.log.contains("stalled"); }));
    click("Cancel run");
    waitForRuns(1);
    EXPECT_EQ(window.runs().record(0).state, RunRecord::State::Cancelled);
    EXPECT_EQ(processesWithVariable("NIGHTJAR_TEST_TAG=" + scratch.database()), 0);
    EXPECT_TRUE(
        QDir(scratch.path("cache/nightjar/environments")).isEmpty(QDir::Dirs | QDir::Hidden | QDir::NoDotAndDotDot));
}

TEST_F(StacksWindow, AGpuGetsItsOwnTorchUnlessTheUserHasAnIndex) {
    // It notes which of PyTorch's indexes was asked for, and takes the folder in its place.
    scratch.writeScript(
        "bin/uv",
        "for word; do shift; case $word in --torch-backend=*) echo $word >>" + scratch.path("asked").toStdString() +
            ";; *) set -- \"$@\" \"$word\";; esac; done\nUV_CONFIG_FILE=" + scratch.path("uv.toml").toStdString() +
            " exec " + PackageIndex::uv().toStdString() + " \"$@\"");
    const ScopedVariable path("PATH", scratch.path("bin") + ':' + qEnvironmentVariable("PATH"));
    const ScopedVariable gpus("STAND_IN_GPUS", "1");
    importAndWait(nightsOfANewStack());
    EXPECT_THAT(runOn(Machine::Gpu::Nvidia).run.explanation, Says("on Stand-in GPU"));
    EXPECT_FALSE(QFile::exists(scratch.path("asked")));

    const ScopedVariable noIndex("UV_CONFIG_FILE", scratch.write("empty.toml", ""));
    const ScopedVariable noMirror("PIP_CONFIG_FILE", "/dev/null");
    const ScopedVariable noVariable("PIP_INDEX_URL", "");
    const std::vector<Factor> factors = factorsOf(runOn(Machine::Gpu::Amd).run);
    EXPECT_EQ(factors.at(0).name, "rocm");
    EXPECT_EQ(factors.at(0).effect, Effect::NoEffectHere);
    EXPECT_THAT(QString(readFile(scratch.path("asked"))),
                testing::AllOf(Says("=auto"), Says("=rocm7.2"), Says("=rocm10.0")));
}

TEST_F(StacksWindow, ACellThatNeedsAGpuIsNotTriedWithoutOne) {
    importAndWait(nightsOfANewStack(false, "2.13.0", "training_fsdp::baseline-local"));
    const StackPlan plan = planStacks(finding(), {Machine::Gpu::None});
    EXPECT_TRUE(plan.trials.empty());
    EXPECT_THAT(factorsOf(untriedConclusion(plan)).at(1).detail, Says("training_fsdp needs a GPU"));
}

} // namespace nightjar::test

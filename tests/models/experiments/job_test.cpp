#include "models/experiments/cell_experiments.h"
#include "models/store/history_loader.h"
#include "tests/support/synthetic.h"

#include <QSettings>

namespace nightjar::test {

class JobTest : public testing::Test {
protected:
    using State = RunRecord::State;

    Experiment plan() const { return planReproduction(RunnerProgram(), {}, {inferenceCell}, options); }

    RunRecord runWith(const QString& program = {}) const {
        Experiment experiment = plan();
        if (!program.isEmpty())
            experiment.steps.front().command = RunnerProgram(program).cellCommand(inferenceCell, options);
        return carryOut(experiment);
    }

    RunRecord carryOut(const Experiment& experiment) const {
        Job job(experiment, scratch.database());
        job.start(std::make_shared<History>());
        EXPECT_TRUE(eventually([&] { return !job.record().isActive(); }));
        return job.record();
    }

    int processes() const { return processesWithVariable("NIGHTJAR_TEST_TAG=" + scratch.database()); }

    void expectNothingLeft() const {
        EXPECT_TRUE(eventually([this] { return processes() == 0; }));
        EXPECT_TRUE(loadHistory(scratch.database())->isEmpty());
    }

    Scratch scratch;
    ScopedVariable tag{"NIGHTJAR_TEST_TAG", scratch.database()};
    RunOptions options{.backend = "cpu", .scale = "small"};
};

TEST_F(JobTest, StoresTheRunInTheLocalLaneWithItsOutcome) {
    const RunRecord record = runWith();
    EXPECT_EQ(record.verdict(), Verdict::Pass);
    EXPECT_GT(record.progress.done, 0);
    const HistoryPtr history = loadHistory(scratch.database());
    ASSERT_EQ(history->inLane(localLane).size(), 1U);
    EXPECT_THAT(laneOf(history->builds[0]).setup, Says("small scale"));
    ASSERT_EQ(history->reproductions.size(), 1U);
    EXPECT_EQ(history->reproductions[0].command, record.run.command);
    EXPECT_THAT(history->reproductions[0].log, Says("finite logits"));
}

TEST_F(JobTest, AStrategyAddsStepsUntilItConcludes) {
    Experiment experiment = plan();
    experiment.next = [step = experiment.steps.front()](const std::vector<nightjar::Run>& runs,
                                                        const History&) -> std::variant<Step, Reproduction> {
        if (runs.size() < 3)
            return step;
        Reproduction conclusion;
        conclusion.cell = inferenceCell;
        conclusion.localBuildId = std::get<Build>(runs.at(1)).id;
        return conclusion;
    };
    const RunRecord record = carryOut(experiment);
    const HistoryPtr history = loadHistory(scratch.database());
    ASSERT_EQ(history->builds.size(), 3);
    EXPECT_EQ(history->reproductions.size(), 1U);
    EXPECT_EQ(record.localBuild.value_or(Build()).id, history->builds.at(1).id);
}

TEST_F(JobTest, TheStepsThatFinishedOutliveOneThatCannotRun) {
    Experiment experiment = plan();
    experiment.steps.push_back({RunnerProgram(scratch.path("absent")).cellCommand(inferenceCell, options)});
    EXPECT_THAT(carryOut(experiment).problem, Says("keeps the 1 run that had finished"));
    const HistoryPtr history = loadHistory(scratch.database());
    EXPECT_EQ(history->builds.size(), 1);
    EXPECT_TRUE(history->reproductions.empty());
}

TEST_F(JobTest, AReportThatCannotBeStoredIsKept) {
    const ScopedVariable temporary("TMPDIR", scratch.path(""));
    scratch.write("test.sqlite", "This is no database.");
    const RunRecord record = runWith();
    EXPECT_EQ(record.state, State::CouldNotRun);
    EXPECT_THAT(readFile(record.problem.section("It is kept at ", 1)), Says("logits_checksum"));
}

TEST_F(JobTest, ASecretReachesTheProgramAndNothingElse) {
    const ScopedVariable inherited("CLOUD_PASSWORD", "came-from-the-shell");
    options.environment.variables = {{"HF_TOKEN", "it's a, sesame"}, {"MAX_TOKENS", "4096"}};
    const RunRecord record = runWith(scratch.writeScript("chatty", R"(
printf %s "$HF_TOKEN" >"$NIGHTJAR_TEST_TAG.given"
printf 'in two pieces: %.10s' "$HF_TOKEN" >&2; sleep 0.2; echo "same $CLOUD_PASSWORD" >&2
echo "using $HF_TOKEN"
"$NIGHTJAR_RUNNER" "$@"
for report; do :; done
sed -i "s/\"reasons\": *\[/&\"denied for $HF_TOKEN\"/" "$report"
printf 'unfinished: %s' "$HF_TOKEN" >&2)"));
    EXPECT_EQ(readFile(scratch.database() + ".given"), "it's a, sesame");
    EXPECT_THAT(record.run.log, testing::AllOf(Says("using [hidden]"), Says("unfinished: [hidden]")));
    const Build run = record.localBuild.value_or(Build());
    EXPECT_THAT(run.results.value(0).reasons, testing::ElementsAre(Says("denied for [hidden]")));
    EXPECT_THAT(run.local.value_or(LocalEnvironment()).environment, Says("], MAX_TOKENS=4096"));
    const QByteArray stored = readFile(scratch.database()) + readFile(scratch.database() + "-wal");
    for (const char* secret : {"sesame", "it's a", "came-from"})
        EXPECT_FALSE(stored.contains(secret) || record.run.log.contains(secret)) << secret;
}

TEST_F(JobTest, ASecretIsNotQuotedAsTheReasonOrInTheCommand) {
    options.environment.variables = {{"API_KEY", "sesame"}};
    options.launcher = "mpirun -x DB_PASSWORD=opens-doors";
    const RunRecord record = runWith(scratch.writeScript("refuses", R"(echo "bad key $API_KEY" >&2; exit 3)"));
    EXPECT_THAT(record.problem, Says("bad key [hidden]"));
    for (const QStringList& command : {record.run.command, plan().steps.front().commandLine()})
        EXPECT_THAT(command.join(' '), Says("DB_PASSWORD=[hidden]"));
    EXPECT_THAT(errorOf([] { parseVariables({"API_KEY=", "sesame"}); }),
                testing::AllOf(Says("variable 2"), testing::Not(Says("sesame"))));
}

TEST(Target, SavedAsItIsShownItKeepsItsSecret) {
    const QStringList prefix{"sshpass", "-p", "sesame", "ssh", "box"};
    saveTarget({"box", "/srv/code", prefix});
    const QStringList shown = withoutSecrets(findTarget("box").prefix);
    EXPECT_THAT(shown.at(2), Says("[hidden]"));
    saveTarget({"box", "/srv/other", shown});
    EXPECT_EQ(findTarget("box").prefix, prefix);
    EXPECT_FALSE(QFile::permissions(QSettings().fileName()).testAnyFlags(QFile::ReadGroup | QFile::ReadOther));
    removeTarget("box");
}

TEST_F(JobTest, ACrashOrHangOfTheWorkloadIsAFailingRun) {
    options.inject = "crash";
    EXPECT_EQ(runWith().verdict(), Verdict::Fail);
    options.inject = "hang";
    options.timeoutSeconds = 1;
    EXPECT_EQ(runWith().verdict(), Verdict::Fail);
    const HistoryPtr history = loadHistory(scratch.database());
    EXPECT_EQ(symptomOf(history->builds.at(0), inferenceCell).fault, Fault::Crash);
    EXPECT_EQ(symptomOf(history->builds.at(1), inferenceCell).fault, Fault::Hang);
    EXPECT_THAT(laneOf(history->builds.at(1)).setup, Says("injected hang"));
}

TEST_F(JobTest, CancellingLeavesNoProcess) {
    options.inject = "hang";
    Job job(plan(), scratch.database());
    job.start(std::make_shared<History>());
    ASSERT_TRUE(eventually([&] { return job.record().progress.done > 0; }));
    EXPECT_EQ(processes(), 2);
    job.cancel();
    ASSERT_TRUE(eventually([&] { return job.record().state == State::Cancelled; }));
    expectNothingLeft();
}

TEST_F(JobTest, DestroyingItLeavesNoProcess) {
    options.inject = "hang";
    {
        Job job(plan(), scratch.database());
        job.start(std::make_shared<History>());
        ASSERT_TRUE(eventually([&] { return processes() == 2; }));
    }
    expectNothingLeft();
}

TEST_F(JobTest, ARunnerThatHangsAndIgnoresSignalsIsKilledWithItsChildren) {
    options.timeoutSeconds = 0.01;
    EXPECT_THAT(runWith(scratch.writeScript("stuck", "trap '' TERM; sleep 100 & sleep 100")).problem, Says("hung"));
    expectNothingLeft();
}

TEST_F(JobTest, ABrokenRunnerEndsInAMessage) {
    EXPECT_THAT(runWith(scratch.path("absent")).problem, Says("could not be started"));
    EXPECT_THAT(runWith(scratch.writeScript("crashes", "kill -KILL $$")).problem, Says("crashed"));
    EXPECT_THAT(runWith(scratch.writeScript("silent", "exit 0")).problem, Says("without writing a report"));
    expectNothingLeft();
}

TEST_F(JobTest, NoDeviceEndsInAMessage) {
    const ScopedVariable hidden("CUDA_VISIBLE_DEVICES", "-1");
    options.backend = "cuda";
    const RunRecord record = runWith();
    EXPECT_EQ(record.state, State::CouldNotRun);
    EXPECT_THAT(record.problem, Says("cuda"));
    expectNothingLeft();
}

TEST_F(JobTest, RunningOutOfMemoryEndsInAMessage) {
    options.scale = "full";
    const ScopedVariable oneThread("OPENBLAS_NUM_THREADS", "1");
    const RunRecord record =
        runWith(scratch.writeScript("limited", R"(ulimit -v 120000; exec "$NIGHTJAR_RUNNER" "$@")"));
    EXPECT_EQ(record.state, State::CouldNotRun);
    EXPECT_THAT(record.problem, Says("memory"));
    expectNothingLeft();
}

} // namespace nightjar::test

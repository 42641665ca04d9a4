#include "runner/supervisor/rank_launch.h"
#include "tests/runner/support/runner_process.h"

#include <gmock/gmock.h>

#include <csignal>

namespace nightjar::runner {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Launcher, IsSplitIntoWordsWithoutAShell) {
    EXPECT_THAT(split_words(" srun\t-J 'a b' --x=\"it's\" '' $HOME;*"),
                ElementsAre("srun", "-J", "a b", "--x=it's", "", "$HOME;*"));
    EXPECT_THAT(split_words("  "), ElementsAre());
}

TEST(Launcher, IsToldTheRankCountUnlessItHasOne) {
    EXPECT_THAT(RankLaunch({"srun", "-N", "2", "--ntasks-per-node=4"}, 8).command().words,
                ElementsAre("srun", "-N", "2", "--ntasks-per-node=4", "-n", "8"));
    for (const char* count : {"-np", "-n4", "--ntasks=4"})
        EXPECT_THAT(RankLaunch({"launch", count}, 8).command().words, ElementsAre("launch", count));
}

TEST(Launcher, ThatIsMissingIsNamed) {
    RunnerProcess runner(small_run({"race"}), {.variables = {{"NIGHTJAR_LAUNCHER", "no-such-launcher -x"}}});
    EXPECT_EQ(runner.exit_code(), 3);
    EXPECT_THAT(runner.last_log_line(), HasSubstr("no-such-launcher: No such file"));
}

class UsersLauncher : public testing::Test {
protected:
    /// With a folder of its own, as launches that share one can collide.
    std::string mpirun() const {
        return "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca mpi_yield_when_idle 1 "
               "--mca odls_base_sigkill_timeout 0 --mca orte_tmpdir_base '" +
               m_folder.path().string() + "'";
    }

private:
    ScratchFolder m_folder;
};

TEST_F(UsersLauncher, ThatStartsAnotherNumberOfRanksIsRefused) {
    RunnerProcess runner(
        small_run({"race", "--launcher", mpirun() + " --mca btl self,vader --mca oob_tcp_if_include lo -np 3"}));
    EXPECT_EQ(runner.exit_code(), 3);
    EXPECT_THAT(runner.last_log_line(), HasSubstr("a world of 3 where 2 ranks were asked for"));
    EXPECT_TRUE(has_no_children());
}

TEST_F(UsersLauncher, WhoseRanksCannotStartMpiIsNoFailureOfTheCell) {
    RunnerProcess runner(
        small_run({"race", "--launcher", mpirun() + " --mca oob_tcp_if_include lo -x OMPI_MCA_coll=missing"}));
    EXPECT_EQ(runner.exit_code(), 3) << runner.log();
    EXPECT_EQ(runner.entry()["verdict"], "skip");
    EXPECT_THAT(runner.last_log_line(), HasSubstr("The ranks could not be started"));
    EXPECT_TRUE(has_no_children());
}

class TwoHosts : public UsersLauncher {
protected:
    void SetUp() override {
        if (RunnerProcess probe({script, "true"}, {.program = "/bin/sh"}); probe.exit_code() != 0)
            GTEST_SKIP() << "Network namespaces cannot be made here: " << probe.log();
    }

    Arguments on_two_hosts(Arguments more) const {
        more.insert(more.end(), {"--launcher",
                                 mpirun() + " --host 10.77.0.1,10.77.0.2 --mca btl self,tcp --mca plm_rsh_agent 'sh " +
                                     script + " --enter'"});
        Arguments arguments = small_run(more);
        arguments.insert(arguments.begin(), {script, built_program("nightjar-runner")});
        return arguments;
    }

    const std::string script = NIGHTJAR_TWO_HOSTS;
};

TEST_F(TwoHosts, GiveTheSameBitsAsOne) {
    const std::pair<std::string, std::string> one_thread{"OPENBLAS_NUM_THREADS",
                                                         "1"}; // Its bits depend on their number.
    RunnerProcess apart(on_two_hosts({"race", "training_fsdp"}), {.program = "/bin/sh", .variables = {one_thread}});
    ASSERT_EQ(apart.exit_code(), 0) << apart.log();
    auto entries = apart.report()["entries"];
    EXPECT_EQ(entries[0]["metrics"]["summary"]["node_count"], 2);
    EXPECT_EQ(entries[0]["metrics"]["summary"]["local_world_size"], 1);
    EXPECT_THAT(entries[0]["local"]["notes"].at(0).get<std::string>(), HasSubstr("on 2 hosts"));
    RunnerProcess together(small_run({"training_fsdp"}), {.variables = {one_thread}});
    EXPECT_EQ(entries[1]["metrics"]["summary"].at("output_checksum"),
              together.entry()["metrics"]["summary"].at("output_checksum"));
}

TEST_F(TwoHosts, NameAFaultOnTheOtherAndLeaveNoProcess) {
    for (const auto& [injection, words] : {std::pair{"crash", "rank 1 crashed"}, {"hang", "rank 1 never reached"}}) {
        RunnerProcess runner(on_two_hosts({"training_ddp", "--inject", injection, "--timeout", "8"}),
                             {.program = "/bin/sh"});
        EXPECT_EQ(runner.exit_code(), 1) << runner.log();
        EXPECT_THAT(runner.entry()["error"].get<std::string>(), HasSubstr(words));
        EXPECT_TRUE(has_no_children());
    }
}

/// A run of two ranks that goes on until something is done to it.
class RunningRanks : public testing::Test {
protected:
    void SetUp() override { ASSERT_TRUE(runner.wait_for_log("trial 2:")); }

    /// Found by the variable that only this run's processes have inherited.
    void signal_rank(int rank, int signal) const {
        for (const auto& process : std::filesystem::directory_iterator("/proc")) {
            const std::string variables = read_file(process.path() / "environ");
            if (variables.find("TEST_RUN=" + m_tag.path().string()) != std::string::npos &&
                variables.find("OMPI_COMM_WORLD_RANK=" + std::to_string(rank)) != std::string::npos) {
                ::kill(std::stoi(process.path().filename()), signal);
                return;
            }
        }
        FAIL() << "rank " << rank << " was not found";
    }

    ScratchFolder m_tag;
    RunnerProcess runner{small_run({"llm_determinism::bf16-12L", "--trials", "100000", "--timeout", "7"}),
                         {.variables = {{"TEST_RUN", m_tag.path()}, {"TMPDIR", m_tag.path()}}}};
};

TEST_F(RunningRanks, OneThatIsKilledIsNamed) {
    signal_rank(0, SIGKILL);
    EXPECT_EQ(runner.exit_code(), 1);
    EXPECT_THAT(runner.entry()["error"].get<std::string>(), HasSubstr("rank 0 died"));
    EXPECT_TRUE(has_no_children());
}

TEST_F(RunningRanks, OneThatIsFrozenIsNamed) {
    signal_rank(1, SIGSTOP);
    EXPECT_EQ(runner.exit_code(), 1);
    EXPECT_THAT(runner.entry()["error"].get<std::string>(), HasSubstr("rank 1 did not answer"));
    EXPECT_TRUE(has_no_children());
}

TEST_F(RunningRanks, AStopRequestLeavesNoProcessOrFile) {
    runner.send_signal(SIGTERM);
    EXPECT_EQ(runner.exit_code(), 3);
    EXPECT_TRUE(has_no_children());
    EXPECT_TRUE(std::filesystem::is_empty(m_tag.path()));
}

TEST_F(RunningRanks, DieWithAKilledSupervisor) {
    runner.send_signal(SIGKILL);
    EXPECT_EQ(runner.exit_code(), -SIGKILL);
    for (int process = 0; process < 3; ++process) // mpirun and its two ranks.
        EXPECT_TRUE(reap_orphan());
    EXPECT_TRUE(has_no_children());
}

} // namespace
} // namespace nightjar::runner

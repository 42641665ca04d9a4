#include "tests/app/cli_fixture.h"

#include <QDir>

namespace nightjar::test {

using testing::AllOf;

/// A synthetic checkout, with stand-ins for AORTA and git that answer as the real ones do.
class CliOriginal : public CliTest {
protected:
    void SetUp() override {
        scratch.write("check out/recipes/inference_offline.yaml",
                      "cells:\n  - name: other\n  - name: baseline-local\n");
        scratch.writeScript("bin/git", "[ $1 != rev-parse ] || echo " + shaOfDay(1).toStdString());
        scratch.writeScript("bin/aorta", R"(
grep -q other "$4" && exit 2
[ -z "$HANG" ] || sleep 100
[ -z "$REFUSE" ] || { echo "Error: bad recipe" >&2; exit 1; }
d=$6/TICKET/inference/2019-01-01T00-00-00
mkdir -p $d
echo '{"rocm": {"version": "'${ROCM:-10.0.0}'"}, "pytorch_version": "2.10.0+rocm7.2.4", "gpu_arch": {"gfx_targets": ["gfx950"]}}' >$d/host_env.json
echo '{"runtime_provenance": {"package_version": "0.9.0"}, "cells": [{"name": "baseline-local", "trials": 1, "passed_count": 1,
  "mean_step_time_ms": '${STEP:-40}', "metrics_summary": {"logits_checksum": {"mean": '${SUM:-12345679}'}}}]}' >$d/matrix.json)");
        import({night(0, {row(inferenceCell, "pass", 40)}), night(1, {checksumFailureRow()}, {.rocm = "10.0.0"})});
        addTarget({"--nightly-hardware"});
    }

    void addTarget(const QStringList& options) const {
        const QStringList add{"target",           "add", "box", "--checkout", scratch.path("check out"), "--programs",
                              scratch.path("bin")};
        ASSERT_EQ(run(add + options).exitCode, 0);
    }
    CommandResult reproduce(const QStringList& options = {}) const {
        return run(QStringList{"reproduce", "inference_offline", "--original", "--json"} + options);
    }
    QStringList workFolders() const {
        return QDir(scratch.path("check out")).entryList({".nightjar-*"}, QDir::Dirs | QDir::Hidden);
    }

    ScopedVariable settings{"XDG_CONFIG_HOME", scratch.path("config")};
};

TEST_F(CliOriginal, TheNightlysBoundAppliesOnlyLikeForLike) {
    const Json same = reproduce().json();
    EXPECT_EQ(same["outcome"], "reproduced");
    EXPECT_EQ(same["differences"], Json::array());
    EXPECT_EQ(same["command"][0], Json(scratch.path("bin/aorta")));
    EXPECT_TRUE(workFolders().isEmpty());
    {
        const ScopedVariable good("SUM", "12345678");
        EXPECT_EQ(reproduce().json()["outcome"], "not_reproduced");
    }
    {
        const ScopedVariable older("ROCM", "7.0.0");
        const Json other = reproduce().json();
        EXPECT_EQ(other["outcome"], "inconclusive");
        EXPECT_THAT(other["next_step"].get<QString>(), Says("git checkout " + shaOfDay(1)));
    }
    addTarget({});
    EXPECT_EQ(reproduce().json()["outcome"], "inconclusive");
}

TEST_F(CliOriginal, RunsThroughAPrefixThatJoinsItsArgumentsAsSshDoes) {
    const QString ssh = scratch.writeScript("remote/ssh", R"(shift; cd /; exec sh -c "$*")");
    addTarget({"--prefix", ssh + " host", "--nightly-hardware"});
    const Json result = reproduce().json();
    EXPECT_EQ(result["outcome"], "reproduced");
    EXPECT_EQ(result["command"][0], Json(ssh));
    EXPECT_TRUE(workFolders().isEmpty());
}

TEST_F(CliOriginal, AFailedStartIsNeverAnsweredByAnEarlierResult) {
    ASSERT_EQ(reproduce().exitCode, 0);
    const CommandResult refused = reproduce({"--env", "REFUSE=1"});
    EXPECT_EQ(refused.exitCode, 3);
    EXPECT_THAT(refused.errors, Says("no matrix.json (exit 1): Error: bad recipe"));
    EXPECT_EQ(reproduce({"--dry-run"}).exitCode, 0);
    EXPECT_EQ(run({"builds", "--lane", "local", "--json"}).json().size(), 1U);
}

TEST_F(CliOriginal, AHangIsAFailingRunThatLeavesNothing) {
    const CommandResult hung = reproduce({"--env", "HANG=" + scratch.database(), "--timeout", "1"});
    EXPECT_EQ(hung.exitCode, 1);
    EXPECT_EQ(hung.json()["reasons"][0], "timed out (1s)");
    EXPECT_TRUE(eventually([this] { return processesWithVariable("HANG=" + scratch.database()) == 0; }));
    EXPECT_TRUE(workFolders().isEmpty());
}

TEST_F(CliOriginal, ImportedNamesReachNoShell) {
    const QString planted = scratch.path("planted");
    Json odd = row("inference_offline::$(touch " + planted + ")'; touch " + planted, "fail", 0);
    import({night(2, {odd})});
    const QString cell = "inference_offline::" + odd["cell"].get<QString>();
    EXPECT_THAT(run({"reproduce", cell, "--original"}).errors, Says("its cells are: other, baseline-local"));
    odd["recipe"] = "$(touch " + planted + ").yaml";
    import({night(3, {odd})});
    EXPECT_THAT(run({"reproduce", cell, "--original"}).errors, Says("plain path"));
    EXPECT_FALSE(QFile::exists(planted));
}

TEST_F(CliOriginal, AnAbRunCountsOnlyBetweenTheLastGoodAndFirstBadStacks) {
    const auto id = run({"findings", "--json"}).json().at(0)["id"].get<QString>();
    const auto ab = [&](const QStringList& options) {
        return run(QStringList{"reproduce", id, "--original", "--rounds", "3", "--json"} + options).json();
    };
    const Json differing = ab({"--env", "ROCM=7.2.4", "--env", "SUM=12345678", "--b-env", "STEP=50"});
    EXPECT_EQ(differing["outcome"], "reproduced");
    EXPECT_THAT(differing["explanation"].get<QString>(), AllOf(Says("Bits differ"), Says("B is slower"), Says("+25%")));

    const Json agreeing = ab({"--env", "ROCM=7.2.4"});
    EXPECT_EQ(agreeing["outcome"], "not_reproduced");
    EXPECT_THAT(agreeing["explanation"].get<QString>(), AllOf(Says("Bits agree"), Says("Speed agrees")));
    EXPECT_EQ(ab({"--b-env", "SUM=1"})["outcome"], "inconclusive");
    EXPECT_EQ(run({"builds", "--lane", "local", "--json"}).json().size(), 18U);
}

TEST_F(CliTest, TheRunnerIsFoundBesideTheProgram) {
    const ScopedVariable unnamed("NIGHTJAR_RUNNER", {});
    const CommandResult result = run({"reproduce", "inference_offline", "--dry-run"});
    EXPECT_THAT(result.output, Says(builtProgram("nightjar-runner")));
    EXPECT_EQ(result.errors, "");
}

TEST_F(CliTest, ANativeAbRunAndRepeatsUseTheRealRunner) {
    const QStringList small{"reproduce", "inference_offline", "--backend", "cpu", "--scale", "small"};
    EXPECT_THAT(run(small + QStringList{"--b-env", "UNRELATED=1", "--rounds", "3"}).output,
                AllOf(Says("Bits agree"), Says("UNRELATED=1")));
    EXPECT_THAT(run(small + QStringList{"--trials", "10"}).output,
                Says("0 of 10 trials failed: a rate of 0% (95% interval 0% to 28%)"));
    EXPECT_THAT(run({"baseline", "inference_offline"}).output, Says("as the baseline of inference_offline"));
    EXPECT_EQ(run(small + QStringList{"--inject", "nan"}).exitCode, 1);
    EXPECT_EQ(run({"baseline", "inference_offline"}).exitCode, 2);
}

} // namespace nightjar::test

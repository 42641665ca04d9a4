#include "models/report/profile_report.h"
#include "tests/support/synthetic_trace.h"
#include "tests/support/testing.h"

namespace nightjar::test {
namespace {

Profile profileOfRanks(const std::vector<SimulatedProgram>& ranks) {
    std::vector<Trace> traces;
    traces.reserve(ranks.size());
    for (const SimulatedProgram& program : ranks)
        traces.push_back(traceIn(program.json().dump()));
    return profileOf("run", traces);
}

/// With the work of each rank in microseconds. All leave the collective together.
Profile profileOfJob(const std::function<double(int rank, int step)>& work, double collectiveUs = 1000) {
    std::vector<SimulatedProgram> ranks;
    ranks.reserve(3);
    for (int rank = 0; rank < 3; ++rank) {
        ranks.push_back({.steps = 6, .rank = rank, .vary = [=](int step, auto& launches) {
                             const double longest = std::max({work(0, step), work(1, step), work(2, step)});
                             launches = {{"aten::mm", "gemm", work(rank, step)},
                                         {"c10d::allreduce_", "ncclDevKernel_AllReduce",
                                          collectiveUs + longest - work(rank, step)}};
                         }});
    }
    return profileOfRanks(ranks);
}

/// The run as it is stored and loaded again, with only these ranks of that many.
Profile withRanks(const Profile& whole, const std::vector<int>& ranks, int worldSize) {
    std::vector<Trace> traces;
    traces.reserve(ranks.size());
    for (const int rank : ranks) {
        Trace trace = *whole.ranks.at(rank);
        trace.worldSize = worldSize;
        traces.push_back(unpackTrace(packTrace(trace)));
    }
    return profileOf("part", traces);
}

} // namespace

class Profiles : public testing::Test {
protected:
    ProfileDiff diff() const { return compareProfiles(profileOfRanks({before}), profileOfRanks({after})); }

    ProfileCause expectOnly(CauseKind kind, const QString& op, double changeMs,
                            Judgement judgement = Judgement::Worse) const {
        const ProfileDiff found = diff();
        EXPECT_EQ(found.judgement, judgement);
        EXPECT_EQ(found.causes.size(), 1U) << profileLines(found).join('\n').toStdString();
        const ProfileCause& cause = found.causes.at(0);
        EXPECT_EQ(nameOf(cause.kind), nameOf(kind));
        EXPECT_EQ(cause.op, op);
        EXPECT_NEAR(cause.changeMs, changeMs, 0.1);
        return cause;
    }

    SimulatedProgram before;
    SimulatedProgram after{.seed = 2};
};

TEST_F(Profiles, TheSameCodeIsTheSameThoughItsClockDrifts) {
    for (unsigned seed = 0; seed < 30; ++seed) {
        after = {.steps = static_cast<int>(3 + seed % 5), .scatter = 0.01, .seed = seed + 2};
        for (SimulatedLaunch& launch : after.launches)
            launch.us *= 0.985 + 0.001 * seed;
        EXPECT_EQ(diff().judgement, Judgement::Same) << seed;
        EXPECT_TRUE(diff().causes.empty()) << seed;
    }
}

TEST_F(Profiles, StepsThatScatterAreNeverTheSame) {
    before.scatter = after.scatter = 0.2;
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
}

TEST_F(Profiles, ASmallKernelThatIsSlowerIsNotLostInItsOperator) {
    after.launches[2].us = 900;
    EXPECT_EQ(expectOnly(CauseKind::Slower, "aten::mm", 0.4).kernels.after, QStringList{"gemm_64x64"});
    std::swap(before, after);
    expectOnly(CauseKind::Faster, "aten::mm", -0.4, Judgement::Better);
}

TEST_F(Profiles, CalledMoreOftenIsNotSlower) {
    after.launches.push_back(after.launches[1]);
    EXPECT_EQ(causeText(expectOnly(CauseKind::Calls, "aten::gelu", 1.5), false), "launches went from 1 to 2");
}

TEST_F(Profiles, AReplacedKernelIsPairedThroughItsOperator) {
    before.launches[0].dims = {{64, 320}};
    after.launches[0] = {"aten::mm", "cutlass_gemm_align1", 20'000, {}, {{64, 321}}};
    expectOnly(CauseKind::Replaced, "aten::mm", 12);
    EXPECT_THAT(profileHeadline(diff()), Says("of it is in aten::mm, where gemm_128x128 was replaced by an unaligned "
                                              "one; a dimension went from 320 to 321."));
}

TEST_F(Profiles, WithoutOperatorsNamesPairThem) {
    after.launches[0] = {"aten::mm", "nvjet_256", 12'000};
    for (SimulatedLaunch& launch : after.launches)
        launch.op.clear();
    EXPECT_EQ(expectOnly(CauseKind::Replaced, "", 4).kernels.before, QStringList{"gemm_128x128"});
}

TEST_F(Profiles, ARenamedKernelOrOperatorIsNoCause) {
    after.launches[0].kernel = "other_name";
    after.launches[1].op = "custom::gelu";
    EXPECT_EQ(diff().judgement, Judgement::Same);
}

TEST_F(Profiles, AFallbackRollsUpToTheOperatorAroundIt) {
    before.launches.push_back({"aten::_flash", "flash_fwd", 1000, "aten::attention"});
    after.launches.push_back({"aten::bmm", "sgemm", 4000, "aten::attention"});
    after.launches.push_back({"aten::_softmax", "softmax", 2000, "aten::attention"});
    EXPECT_EQ(expectOnly(CauseKind::Replaced, "aten::attention", 5).parts.at(0).name, "aten::bmm");
}

TEST_F(Profiles, AHostThatRunsAheadHidesNothing) {
    before.synchronises = after.synchronises = false;
    after.launches[1].us = 3500;
    expectOnly(CauseKind::Slower, "aten::gelu", 2);
    EXPECT_NEAR(diff().changeMs(), 2, 0.1);
}

TEST_F(Profiles, IdleTimeNamesWhatTheHostDid) {
    after.launches.insert(after.launches.begin() + 1,
                          {.op = "aten::item", .kernel = "Memcpy DtoH", .us = 2, .waits = true});
    after.launches[2].hostUs = 3000;
    EXPECT_TRUE(expectOnly(CauseKind::Idle, "aten::item", 3).followsOp);
}

TEST_F(Profiles, AHostThatIsALittleSlowerEverywhereIsNoCauseButAStallIs) {
    for (SimulatedProgram* program : {&before, &after}) {
        program->launches.clear();
        for (int op = 0; op < 10; ++op)
            program->launches.push_back({.op = "op" + std::to_string(op), .kernel = "k", .us = 900, .hostUs = 900});
    }
    after.launches[5].hostUs = 2400;
    expectOnly(CauseKind::Idle, "op4", 1.5);
    for (SimulatedLaunch& launch : after.launches)
        launch.hostUs = 1050;
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
    EXPECT_TRUE(diff().causes.empty());
}

TEST_F(Profiles, KernelsThatWentIntoAGraphAreNotNew) {
    after.launches[0].op.clear();
    EXPECT_EQ(diff().judgement, Judgement::Same);
}

TEST_F(Profiles, OnlyWhatIsNotHiddenCounts) {
    before.launches.push_back({.op = "aten::copy_", .kernel = "Memcpy HtoD", .us = 2000, .stream = 8});
    after.launches.push_back({.op = "aten::copy_", .kernel = "Memcpy HtoD", .us = 6000, .stream = 8});
    EXPECT_EQ(diff().judgement, Judgement::Same);
    after.launches.back() = {"aten::copy_", "Memcpy HtoD", 2000};
    EXPECT_TRUE(expectOnly(CauseKind::Copy, "aten::copy_", 2).isOverlap);
}

TEST_F(Profiles, AKernelBesideASlowerOneIsNotCalledFaster) {
    before.launches[1].stream = after.launches[1].stream = 8;
    after.launches[1].us = 7000;
    const ProfileDiff found = diff();
    ASSERT_EQ(found.causes.size(), 1U);
    EXPECT_EQ(found.causes[0].op, "aten::gelu");
    EXPECT_EQ(found.judgement, Judgement::Unclear);
}

TEST_F(Profiles, WithOneStepOnlyALargeChangeIsJudged) {
    before.steps = after.steps = 1;
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
    EXPECT_THAT(profileHeadline(diff()), Says("the noise is unknown"));
    after.launches[0].us = 16'000;
    expectOnly(CauseKind::Slower, "aten::mm", 8);
    after.marksSteps = false;
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
    EXPECT_TRUE(diff().causes.empty());
}

TEST_F(Profiles, ATraceThatLostItsKernelsIsNeverTheSame) {
    Json json = before.json();
    for (Json& event : json["traceEvents"])
        event["cat"] = event["cat"] == "kernel" ? Json("lost") : event["cat"];
    const Profile hostOnly = profileOf("host", {traceIn(json.dump())});
    const Json result = profileJson(compareProfiles(hostOnly, hostOnly));
    EXPECT_EQ(result["judgement"], "unclear");
    EXPECT_TRUE(result["gpu_ms"][0].is_null());
    EXPECT_THAT(errorOf([&] { compareProfiles(profileOfRanks({before}), hostOnly); }), Says("host has no GPU work"));
}

TEST_F(Profiles, KernelsWhoseRecordsWereLostAreNoCause) {
    Json json = after.json();
    for (Json& event : json["traceEvents"])
        event["cat"] = event["name"] == "gemm_64x64" ? Json("lost") : event["cat"];
    const ProfileDiff found = compareProfiles(profileOfRanks({before}), profileOf("lossy", {traceIn(json.dump())}));
    EXPECT_EQ(found.judgement, Judgement::Unclear);
    EXPECT_TRUE(found.causes.empty());
    EXPECT_THAT(profileNotes(found).join(' '), Says("5 of 15 launches have no kernel"));
}

TEST_F(Profiles, TheStragglerIsNamedAndThoseWhoWaitAreNotBlamed) {
    const auto even = [](int, int) { return 10'000.0; };
    const Profile good = profileOfJob(even);
    const ProfileDiff late =
        compareProfiles(good, profileOfJob([](int rank, int) { return rank == 1 ? 14'000 : 10'000; }));
    EXPECT_EQ(profileJson(late)["straggler"], 1);
    ASSERT_EQ(late.causes.size(), 1U);
    EXPECT_EQ(late.causes[0].kind, CauseKind::Slower);

    const ProfileDiff network = compareProfiles(good, profileOfJob(even, 5000));
    EXPECT_FALSE(network.after.straggler);
    EXPECT_EQ(network.causes.at(0).kind, CauseKind::Communication);

    const ProfileDiff inTurn =
        compareProfiles(good, profileOfJob([](int rank, int step) { return rank == step % 3 ? 14'000 : 10'000; }));
    EXPECT_EQ(inTurn.judgement, Judgement::Worse);
    EXPECT_FALSE(inTurn.after.straggler);
    EXPECT_EQ(std::ranges::count(inTurn.causes, CauseKind::Communication, &ProfileCause::kind), 0);
}

TEST_F(Profiles, CommunicationIsNotBlamedWhileARankIsMissing) {
    const Profile good = profileOfJob([](int, int) { return 10'000; });
    const Profile late = profileOfJob([](int rank, int) { return rank == 2 ? 14'000 : 10'000; });
    for (const auto& [part, missing] : {std::pair{withRanks(late, {0, 1}, 3), "for rank 2, of which there is no trace"},
                                        {withRanks(late, {0, 1}, 0), "for rank 2,"},
                                        {withRanks(late, {1}, 8), "for ranks 0 and 2 to 7,"}}) {
        for (const ProfileDiff& found : {compareProfiles(good, part), compareProfiles(part, good)}) {
            EXPECT_EQ(found.judgement, found.changeMs() > 0 ? Judgement::Worse : Judgement::Better);
            EXPECT_TRUE(found.causes.empty());
            EXPECT_THAT(profileHeadline(found), Says(missing));
        }
    }
    // With all ranks of the slower side there, nobody else can be waited for.
    const Profile network = profileOfJob([](int, int) { return 10'000; }, 5000);
    EXPECT_EQ(compareProfiles(withRanks(good, {0, 1}, 3), network).causes.at(0).kind, CauseKind::Communication);
}

TEST_F(Profiles, ATraceStatesHowManyRanksItsRunHad) {
    std::vector<Trace> traces;
    for (const int rank : {0, 1, 2}) {
        Json json = before.json();
        json["distributedInfo"] = {{"rank", rank}, {"world_size", 4}};
        traces.push_back(traceIn(json.dump()));
    }
    EXPECT_THAT(describeProfile(profileOf("run", traces)).notes.join(' '), Says("There is no trace of rank 3."));
}

TEST_F(Profiles, StepsAreNotComparedWithTotals) {
    const Profile totals = profileOf("totals", {traceOfTotals(TraceFormat::NsightSummary, {{"gemm_128x128", 2, 16}})});
    const Profile steps = profileOfRanks({before});
    for (const ProfileDiff& found : {compareProfiles(steps, totals), compareProfiles(totals, steps)}) {
        EXPECT_EQ(found.judgement, Judgement::Unclear);
        EXPECT_TRUE(found.causes.empty() && found.tree.empty());
        EXPECT_THAT(profileHeadline(found), Says("cannot be compared"));
        EXPECT_FALSE(profileLines(found).join(' ').contains("change"));
    }
    before.marksSteps = false;
    EXPECT_EQ(compareProfiles(totals, profileOfRanks({before})).judgement, Judgement::Worse);
}

TEST_F(Profiles, WithOneStepALongStallIsJudged) {
    before.steps = after.steps = 1;
    after.launches[0].hostUs = 3000;
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
    after.launches[0].hostUs = 12'000;
    EXPECT_EQ(diff().judgement, Judgement::Worse);
    std::swap(before, after);
    EXPECT_EQ(diff().judgement, Judgement::Better);
}

TEST_F(Profiles, AChangeInEveryThirdStepIsReal) {
    after.steps = 9;
    after.vary = [](int step, auto& launches) { launches[0].us *= step % 3 == 2 ? 3 : 1; };
    expectOnly(CauseKind::Slower, "aten::mm", 16.0 / 3);
    EXPECT_THAT(profileNotes(diff()).join(' '), Says("3 of the 9 steps after took far longer"));
    std::swap(before, after);
    expectOnly(CauseKind::Faster, "aten::mm", -16.0 / 3, Judgement::Better);
    std::swap(before, after);
    after.vary = [](int step, auto& launches) { launches[0].hostUs = step % 3 == 2 ? 9000 : 0; };
    EXPECT_EQ(diff().judgement, Judgement::Worse);
    EXPECT_EQ(diff().causes.at(0).kind, CauseKind::Idle);
}

TEST_F(Profiles, SlowStepsThatMayBeChanceAreNotJudged) {
    after.vary = [](int step, auto& launches) { launches[0].us *= step == 2 ? 3 : 1; };
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
    EXPECT_THAT(profileNotes(diff()).join(' '), Says("Record more steps"));
    // Both have a slow step in every ten, and the first trace ends before its own.
    after.steps = 20;
    before.vary = after.vary = [](int step, auto& launches) { launches[0].us *= step % 10 == 8 ? 3 : 1; };
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
    before.steps = 10;
    EXPECT_EQ(diff().judgement, Judgement::Unclear);
    EXPECT_TRUE(diff().causes.empty());
}

TEST_F(Profiles, ARankThatIsLateInSomeStepsIsTheStraggler) {
    const Profile late = profileOfJob([](int rank, int step) { return rank == 1 && step % 3 == 2 ? 30'000 : 10'000; });
    const Json found = profileJson(compareProfiles(profileOfJob([](int, int) { return 10'000; }), late));
    EXPECT_EQ(found["judgement"], "worse");
    EXPECT_EQ(found["straggler"], 1);
}

TEST_F(Profiles, TheHeadlineNamesChangesThatOffsetEachOther) {
    after.launches[1].us = 3500;
    for (const double us : {6000, 2000, 7000}) {
        after.launches[0].us = us;
        EXPECT_THAT(profileHeadline(diff()), Says("in aten::mm, where gemm_128x128 takes less time"));
        EXPECT_THAT(profileHeadline(diff()), Says("in aten::gelu, where gelu_kernel takes longer"));
    }
}

TEST_F(Profiles, TheTreeAddsUpToTheChange) {
    after.launches.push_back({.op = "aten::add", .kernel = "add", .us = 12'000, .stream = 8, .hostUs = 700});
    const ProfileDiff found = diff();
    double sum = 0;
    for (const ProfileNode& node : found.tree)
        sum += node.changeMs();
    EXPECT_NEAR(sum, found.changeMs(), 1e-9);
}

} // namespace nightjar::test

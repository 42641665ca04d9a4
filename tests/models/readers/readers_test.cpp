#include "models/core/metric.h"
#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/artifacts/artifact_readers.h"
#include "tests/support/synthetic_sweep.h"

#include <QRegularExpression>

#include <random>

namespace nightjar::test {
namespace {

/// Puts junk at random places, and counts the refusals. Anything thrown but an InputError fails the test.
int refusalsOfJunk(const Json& clean, const std::function<void(const Json&)>& read) {
    const std::vector<Json> junk{nullptr, true, -1, 1e300, "text", Json::array({1}), Json::object({{"k", "v"}})};
    std::vector<Json::json_pointer> leaves;
    const Json flat = clean.flatten();
    for (const auto& leaf : flat.items())
        leaves.emplace_back(leaf.key());
    std::mt19937 random(5);
    int refusals = 0;
    for (int round = 0; round < 600; ++round) {
        Json::json_pointer place = leaves.at(random() % leaves.size());
        if (random() % 3 == 0)
            place = place.parent_pointer();
        Json damaged = clean;
        damaged[place] = junk.at(random() % junk.size());
        refusals += errorOf([&] { read(damaged); }).isEmpty() ? 0 : 1;
    }
    return refusals;
}

} // namespace

TEST(NightlyReader, AStepTimeOfZeroIsAGap) {
    const Build build = buildOf(night(0, {row(smokeCell, "fail", 0), row(inferenceCell, "fail", 12.5)}));
    EXPECT_EQ(build.find(smokeCell)->value(stepTimeMetric), std::nullopt);
    EXPECT_EQ(build.find(inferenceCell)->value(stepTimeMetric), 12.5);
}

TEST(NightlyReader, ARowWithoutACellStandsForItsWholeEntry) {
    const Build build = buildOf(nightWithoutGpus(0, {"race"}));
    EXPECT_EQ(build.find("race::smoke")->verdict, Verdict::Skip);
    EXPECT_EQ(build.find("race_8gpu::smoke"), nullptr);
    EXPECT_EQ(build.rowCounts()[Verdict::Fail], 1);
    EXPECT_EQ(build.cellCounts()[Verdict::Fail], 0);
}

TEST(NightlyReader, TakesBoundsFromTheDeltas) {
    Json failing = checksumFailureRow();
    failing["deltas"]["mean_step_time_ms"] = {{"observed", 41.0}, {"max", 41.0}};
    const std::vector<Bound> bounds = buildOf(night(0, {failing})).results.front().bounds;
    ASSERT_EQ(bounds.size(), 2U);
    EXPECT_TRUE(bounds[0].holds());
    EXPECT_FALSE(bounds[1].holds());
    EXPECT_EQ(bounds[1].limit, 12345678.0);
}

TEST(NightlyReader, AReportWithoutALaneIsTheGates) {
    Json report = night(0, {});
    report["build"].erase("lane");
    EXPECT_EQ(buildOf(report).lane, gateLane);
}

TEST(NightlyReader, NamesTheFieldAtFault) {
    Json report = night(0, {row(smokeCell, "pass", 1), row(inferenceCell, "pass", 1, {{"tokens_per_sec", "n/a"}})});
    EXPECT_EQ(readNightlyReport(report).warnings.join('|'),
              "entries[1].metrics.summary.tokens_per_sec: expected a number, found \"n/a\"; it is not used");
    report["entries"][0]["verdict"] = "green";
    EXPECT_THAT(errorOf([&] { buildOf(report); }), Says("entries[0].verdict: expected pass, fail, record or skip"));
}

TEST(NightlyReader, CountsARepeatedRowOnceAndRefusesAContradiction) {
    const NightlyReport repeated = readNightlyReport(night(0, {row(smokeCell, "pass", 1), row(smokeCell, "pass", 1)}));
    EXPECT_EQ(repeated.build.results.size(), 1U);
    EXPECT_EQ(repeated.warnings.size(), 1);
    EXPECT_THAT(errorOf([] { buildOf(night(0, {row(smokeCell, "pass", 1), row(smokeCell, "fail", 1)})); }),
                Says("same cell as entries[0]"));
}

TEST(NightlyReader, BelievesTheRowsOverTheSummary) {
    Json report = night(0, {row(smokeCell, "fail", 0)});
    report["summary"] = {{"fail", 0}};
    const NightlyReport read = readNightlyReport(report);
    EXPECT_EQ(read.build.status(), BuildStatus::Failing);
    EXPECT_THAT(read.warnings, testing::ElementsAre(Says("summary.fail says 0")));
}

TEST(NightlyReader, JunkCostsAFailureOnlyWhereItNamesTheNightOrTheCell) {
    const Json clean = night(0, {checksumFailureRow()});
    const QRegularExpression essential(R"(^(generated_at|build(\.lane)?|entries(\[0\](\.(entry|cell|verdict))?)?): )");
    const auto read = [&](const Json& damaged) {
        try {
            EXPECT_EQ(readNightlyReport(damaged).build.status(), BuildStatus::Failing) << damaged;
        } catch (const InputError& error) {
            EXPECT_TRUE(!damaged.contains("entries") || essential.match(error.message()).hasMatch()) << error.what();
            throw;
        }
    };
    EXPECT_GT(refusalsOfJunk(clean, read), 0);
}

TEST(ParityReader, PutsPointsInModelOrder) {
    const ParitySweep report = readParityReport(parityReport(3, 2));
    EXPECT_EQ(report.points.front().name, "embedding.forward");
    EXPECT_EQ(report.points.back().name, "moe_layer0.forward");
    EXPECT_EQ(report.point(parityControl)->digestsPerRank, (std::vector{1, 2}));
    EXPECT_EQ(report.launches.front().variables.value("NCCL_ALGO"), "Ring");
}

TEST(KernelCheckReader, JunkAnywhereIsReadOrRefusedWithAMessage) {
    const Json check =
        Json::parse(R"({"kind": "nightjar_kernel_check", "check": "gemm", "verdict": "fail", "local": {"seed": 1},
        "sections": [{"title": "t", "cases": [{"name": "n", "outcome": "fail", "axes": {"TP": "2"}, "metrics": {"time_ms": 1},
        "diagnosis": {"verdict": "defect", "differing": 1, "total": 2, "shape": [1, 2], "counterexample": {"row": 0, "exact": 1},
        "map": {"rows": 1, "columns": 2, "counts": [0, 1]}, "ulp_histogram": [{"low": 1, "high": 1, "count": 1}]}}]}]})");
    EXPECT_EQ(readKernelCheck(check).cases.at(0).diagnosis.value_or(Diagnosis()).map.counts, (std::vector{0.0, 1.0}));
    EXPECT_GT(refusalsOfJunk(check, readKernelCheck), 200);
}

TEST(ParityReader, JunkAnywhereIsReadOrRefusedWithAMessage) {
    EXPECT_GT(refusalsOfJunk(parityReport(3, 2), readParityReport), 200);
    EXPECT_GT(refusalsOfJunk(SyntheticSweep().files.at("tree-ll").at(1), readRankFile), 200);
}

} // namespace nightjar::test

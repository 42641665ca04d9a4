#include "models/core/metric.h"
#include "models/core/wording.h"
#include "models/readers/aorta/conventions.h"
#include "tests/support/synthetic.h"

#include <random>

namespace nightjar::test {

TEST(Timestamp, ReadsEverySpellingOfOneInstant) {
    for (const char* text :
         {"2019-03-02T00:30:00+00:00", "2019-03-02T00:30:00Z", "2019-03-02 00:30:00", "2019-03-02t00:30z",
          "2019-03-01T16:30:00-08:00", "2019-03-02T06:00:00.000+0530", "20190302T003000Z"})
        EXPECT_EQ(isoText(parseTimestamp(text).value_or(Timestamp())), "2019-03-02T00:30:00+00:00") << text;
}

TEST(Timestamp, RefusesWhatIsAmbiguousOrImpossible) {
    for (const char* text :
         {"", "01/02/2019", "2019-02-30T00:00:00Z", "2019-01-01T25:00:00Z", "2019-01-01T00:00:00 PST"})
        EXPECT_FALSE(parseTimestamp(text)) << text;
}

TEST(Timestamp, SurvivesBeingWrittenAndRead) {
    std::mt19937_64 random(1);
    for (int i = 0; i < 500; ++i) {
        const Timestamp time(std::chrono::microseconds(random() % 4'000'000'000'000'000));
        ASSERT_EQ(parseTimestamp(isoText(time)), time);
    }
}

TEST(Version, SortsAndMatchesByNumericParts) {
    EXPECT_TRUE(versionLess("7.2.4", "7.14.0"));
    EXPECT_TRUE(versionLess("7.14.0", "10.0.0"));
    EXPECT_TRUE(versionHasPrefix("2.10.0+rocm7.2.4", "2.10.0"));
    EXPECT_FALSE(versionHasPrefix("2.10.0+rocm7.2.4", "2.1"));
}

TEST(Metric, KnowsUnitsAndDirections) {
    EXPECT_EQ(aortaMetric("tokens_per_sec").unit, "tokens/s");
    EXPECT_EQ(aortaMetric("tokens_per_sec").direction, Direction::Higher);
    EXPECT_EQ(aortaMetric("max_output_tokens_per_s").direction, Direction::Higher);
    EXPECT_EQ(aortaMetric("server_startup_sec").direction, Direction::Lower);
    EXPECT_EQ(aortaMetric("p99_itl_ms").unit, "ms");
    EXPECT_EQ(aortaMetric("logits_checksum").direction, Direction::Unchanged);
    EXPECT_EQ(aortaMetric("layer_checksum_mismatches").direction, Direction::Zero);
    EXPECT_TRUE(aortaMetric("eff_seq_len").describesRun());
    EXPECT_EQ(aortaMetric("widgets").direction, Direction::None);
}

TEST(Wording, RoundsTimingsAndKeepsChecksumsWhole) {
    EXPECT_EQ(valueText(aortaMetric("mean_step_time_ms"), 39.70108), "39.70 ms");
    EXPECT_EQ(valueText(aortaMetric("mean_step_time_ms"), 16024.4), "16,024 ms");
    EXPECT_EQ(valueText(aortaMetric("logits_checksum"), 33904201.0), "33904201");
    EXPECT_EQ(valueText(aortaMetric("final_loss"), 6.936877250671387), "6.9368773 nats");
    EXPECT_EQ(valueText(aortaMetric("final_loss"), std::nullopt), "not measured");
}

TEST(BuildStatus, FollowsFromTheRows) {
    const auto status = [](const std::vector<Json>& rows) { return buildOf(night(0, rows)).status(); };
    const Json skip = wholeEntryRow("race", "skip", "needs 2 GPU(s), have 1");
    EXPECT_EQ(status({row(smokeCell, "pass", 1)}), BuildStatus::Passing);
    EXPECT_EQ(status({row(smokeCell, "record", 1)}), BuildStatus::Recording);
    EXPECT_EQ(status({row(smokeCell, "pass", 1), skip}), BuildStatus::Partial);
    EXPECT_EQ(status({row(smokeCell, "fail", 0), skip}), BuildStatus::Failing);
    EXPECT_EQ(buildOf(nightWithoutGpus(0, {"race"})).status(), BuildStatus::Broken);
    EXPECT_EQ(buildOf(deadCanary(0)).status(), BuildStatus::Broken);
}

TEST(PassRate, LeavesOutWhatWasNotGraded) {
    VerdictCounts counts;
    counts.add(Verdict::Record, 5);
    counts.add(Verdict::Skip, 2);
    EXPECT_EQ(counts.passRate(), std::nullopt);
    counts.add(Verdict::Pass, 3);
    counts.add(Verdict::Fail);
    EXPECT_EQ(counts.passRate(), 0.75);
}

} // namespace nightjar::test

#include "tests/app/cli_fixture.h"
#include "tests/support/synthetic_sweep.h"

namespace nightjar::test {

TEST_F(CliTest, ParityListsTheContractsKeysAndOnlySweeps) {
    import({parityReport(3, 2, 2), Json{{"scope", "tp4_gdn_layer0"}, {"status", "passed"}}});
    const Json list = run({"parity", "--json"}).json();
    ASSERT_EQ(list.size(), 1U);
    EXPECT_EQ(list[0]["verdict"], "fail");
    EXPECT_EQ(list[0]["settings"], 3);
    EXPECT_EQ(list[0]["gpu"], "Synthetic GPU");
    EXPECT_EQ(list[0]["control_digests"], Json::array({1, 2}));
    EXPECT_EQ(list[0]["varying_points"], Json::array({"moe_layer0.forward"}));
    EXPECT_EQ(run({"artifacts", "--json"}).json().size(), 2U);
}

TEST_F(CliTest, ASweepsDateSaysWhereItIsFromAndTheSampleHasNone) {
    ASSERT_EQ(run({"import", "--sample"}).exitCode, 0);
    const Json sample = run({"parity", "--json"}).json().at(0);
    EXPECT_TRUE(sample.at("date").is_null());
    EXPECT_THAT(run({"parity"}).output, Says("  no date  "));
    EXPECT_THAT(run({"summary", sample["id"].get<QString>()}).output,
                testing::AllOf(Says("Versions"), testing::Not(Says("date |"))));

    import({parityReport(3, 2, 2)});
    EXPECT_THAT(run({"parity"}).output, Says("(file's date)"));
    EXPECT_THAT(run({"findings", "--lane", "parity"}).output, Says("(file's date)"));
    ASSERT_EQ(run({"date", sample["id"].get<QString>(), "2019-02-03"}).exitCode, 0);
    const Json sweeps = run({"parity", "--json"}).json();
    QStringList origins;
    for (const Json& sweep : sweeps)
        origins << sweep.at("date_from").get<QString>();
    EXPECT_THAT(origins, testing::UnorderedElementsAre("user", "file"));
    EXPECT_THAT(run({"parity"}).output, Says("  2019-02-03  "));
}

TEST_F(CliTest, AFailingSweepIsDatedTriagedSummarisedAndRerun) {
    const std::string hostile = "--out=x <b>@here";
    SyntheticSweep sweep = SyntheticSweep().set("", "/points/" + hostile, digestOf('1'));
    sweep.set("tree", "/points/" + hostile, digestOf('f')).set("tree", "/points/moe_layer0.forward", digestOf('f'));
    ASSERT_EQ(run({"import", sweep.write(scratch, "bad")}).exitCode, 0);
    const auto name = run({"parity", "--json"}).json().at(0)["id"].get<QString>();
    EXPECT_EQ(run({"date", name, "soon"}).exitCode, 2);
    ASSERT_EQ(run({"date", name, "2019-02-03"}).exitCode, 0);

    const Json finding = run({"findings", "--json"}).json().at(0);
    const auto id = finding["id"].get<QString>();
    EXPECT_EQ(finding["kind"], "failure");
    EXPECT_THAT(finding["first_seen"].get<QString>(), Says("2019-02-03"));
    EXPECT_EQ(finding["items"].at(0)["cell"], "moe_layer0.forward");
    EXPECT_EQ(run({"triage", id, "acknowledged", "--json"}).json()["state"], "acknowledged");

    const Json rerun = run({"reproduce", id, "--backend", "cpu", "--json"}).json();
    EXPECT_EQ(rerun["verdict"], "pass");
    EXPECT_EQ(rerun["outcome"], "inconclusive");
    EXPECT_EQ(rerun["command"].at(2), "--points=moe_layer0.forward");
    EXPECT_THAT(run({"summary", id}).output,
                testing::AllOf(Says("NCCL_ALGO alone"), Says("Local run"), Says("acknowledged")));
    EXPECT_THAT(run({"summary", id, "--format", "html"}).output, testing::Not(Says("<b>@here")));
    EXPECT_THAT(run({"summary", name, "--format", "junit"}).output, Says("failures=\"1\""));
    EXPECT_THAT(run({"summary", name, "--format", "csv"}).output, Says("'--out=x"));
}

} // namespace nightjar::test

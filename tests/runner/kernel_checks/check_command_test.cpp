#include "runner/protocol/wire.h"
#include "runner/report/kernel_check_artifact.h"
#include "tests/runner/kernel_checks/check_run.h"

#include <csignal>
#include <limits>
#include <random>

namespace nightjar::runner {
namespace {

using testing::HasSubstr;

TEST(CheckCommand, RefusesBadUsageAndWritesNothing) {
    const std::vector<std::pair<Arguments, std::string>> usages{
        {{"check", "--out", "report.json"}, "name is required"},
        {{"check", "gemm"}, "--out is required"},
        {small_check("attention"), "attention not in"},
        {small_check("gemm", {"--leaf", "64"}), "check gemm takes --leaf both or 32 or wide, not '64'"},
        {small_check("ffn", {"--leaf", "both"}), "check ffn takes --leaf 32 or wide, not 'both'"},
        {small_check("gemm", {"--disable-stream-k"}), "--disable-stream-k"},
        {small_check("gemm", {"--ranks", "2"}), "check gemm takes --ranks 1, not 2"},
        {small_check("ffn", {"--ranks", "3"}), "check ffn takes --ranks 8 or 4 or 2 or 1, not 3"},
        {small_check("gemm", {"--inject", "slow"}), "slow not in"}};
    for (const auto& [arguments, complaint] : usages) {
        RunnerProcess runner(arguments);
        EXPECT_EQ(runner.exit_code(), 2) << complaint;
        EXPECT_THAT(runner.last_log_line(), HasSubstr(complaint));
        EXPECT_EQ(runner.file("report.json"), "");
    }
}

TEST(CheckCommand, FindsAnUnwritableFileBeforeItRuns) {
    RunnerProcess runner({"check", "gemm", "--backend", "cpu", "--out", "no/such/folder.json"});
    EXPECT_EQ(runner.exit_code(), 3);
    EXPECT_THAT(runner.log(), testing::Not(HasSubstr("Running on")));
}

TEST(CheckCommand, ACrashLeavesTheCasesFinishedSoFar) {
    const auto artifact = artifact_of(small_check("gemm", {"--inject", "crash"}), 1);
    EXPECT_EQ(artifact.at("verdict"), "fail");
    EXPECT_THAT(artifact.at("error").get<std::string>(), HasSubstr("SIGSEGV"));
    EXPECT_EQ(cases_in(artifact, "Repeatability").size(), 2);
}

TEST(CheckCommand, NamesTheRankThatCrashed) {
    const auto artifact = artifact_of(small_check("ffn", {"--ranks", "2", "--inject", "crash"}), 1);
    EXPECT_EQ(artifact.at("reason"), "The worker of rank 1 crashed with SIGSEGV.");
}

TEST(CheckCommand, AHangFails) {
    const auto artifact = artifact_of(small_check("gemm", {"--inject", "hang", "--timeout", "1"}), 1);
    EXPECT_THAT(artifact.at("error").get<std::string>(), HasSubstr("timed out"));
}

TEST(CheckCommand, AStopRequestIsNoVerdict) {
    RunnerProcess runner(small_check("gemm", {"--inject", "hang"}));
    ASSERT_TRUE(runner.wait_for_log("[pass]"));
    runner.send_signal(SIGTERM);
    EXPECT_EQ(runner.exit_code(), 3);
    EXPECT_EQ(runner.report().at("verdict"), "inconclusive");
    EXPECT_FALSE(cases_in(runner.report(), "Repeatability").empty());
}

TEST(CheckCommand, PrintsATableTheArtifactOrProgress) {
    RunnerProcess table(small_check("ffn", {"--ranks", "1"}));
    EXPECT_THAT(table.output(), HasSubstr("Verdict: pass."));
    EXPECT_THAT(table.output(), HasSubstr("one rank shows nothing of TP"));

    RunnerProcess json(small_check("ffn", {"--ranks", "1", "--json"}));
    EXPECT_EQ(nlohmann::json::parse(json.output()), json.report());
    EXPECT_NE(json.report().at("local").at("run_id"), table.report().at("local").at("run_id"));

    RunnerProcess progress(small_check("ffn", {"--ranks", "1", "--progress"}));
    EXPECT_THAT(progress.output(), testing::StartsWith(R"({"v":1,"event":"start","backend":"cpu")"));
    EXPECT_THAT(progress.output(), testing::EndsWith(R"("cell":"check ffn","verdict":"pass"})"
                                                     "\n"));
}

TEST(Judgement, TakesTheWorstCaseAndNeverPassesOnObservationsAlone) {
    const auto judged = [](const std::vector<CaseOutcome>& outcomes) {
        Section section{"S"};
        for (const CaseOutcome outcome : outcomes)
            section.cases.push_back({.name = "c", .outcome = outcome, .detail = std::string(name_of(outcome))});
        const Judgement judgement = judge_cases({section}, "fine");
        return std::string(name_of(judgement.verdict)) + ". " + judgement.reason;
    };
    using enum CaseOutcome;
    EXPECT_EQ(judged({pass, observed}), "pass. fine");
    EXPECT_EQ(judged({pass, inconclusive}), "inconclusive. S (c): inconclusive");
    EXPECT_EQ(judged({inconclusive, fail, pass}), "fail. S (c): fail");
    EXPECT_EQ(judged({observed}), "inconclusive. No case was judged.");
}

TEST(CaseOnTheWire, ArrivesWholeInPiecesAmongOtherRanksLines) {
    std::mt19937 random(1);
    for (int i = 0; i < 100; ++i) {
        std::string text;
        for (std::size_t length = random() % (4 * piece_bytes); text.size() < length;)
            text += std::array{"\u00b5", "\\", "\"", "\n", "a"}.at(random() % 5);
        const std::string sent = encode_message(Case{.detail = text,
                                                     .axes = {{"TP", "2"}, {"CP", "1"}},
                                                     .metrics = {{"time_ms", std::numeric_limits<double>::quiet_NaN()}},
                                                     .diagnosis_json = R"({"differing":3})"});
        PieceJoiner joiner;
        std::optional<std::string> received;
        for (const std::string& piece : cut_into_pieces(sent)) {
            EXPECT_LE(piece.size(), piece_bytes + last_piece_mark.size());
            EXPECT_EQ(joiner.take("another rank's"), "another rank's");
            received = joiner.take(piece);
        }
        EXPECT_EQ(encode_message(decode_message(received.value_or("")).value_or(Ready{})), sent);
    }
}

} // namespace
} // namespace nightjar::runner

#include "models/ingest/importer.h"
#include "models/report/finding_text.h"
#include "tests/support/synthetic.h"

namespace nightjar::test {
namespace {

std::vector<Json> sampleNights() {
    return Json::parse(readFile(samplePaths().first()).toStdString()).get<std::vector<Json>>();
}

const Finding& sampleFinding(const Analysis& analysis, FindingKind kind, const char* date) {
    for (const Finding& finding : analysis.findings) {
        if (finding.kind == kind && dateText(finding.episode.firstSeen->generatedAt) == date)
            return finding;
    }
    throw std::runtime_error(std::string("no such finding on ") + date);
}

} // namespace

TEST(Sample, TellsWhatItsVerdictsHide) {
    const AnalysisPtr analysis = analysisOf(sampleNights());
    EXPECT_LE(analysis->findings.size(), 12U);

    const Finding& first = analysis->findings.at(0);
    EXPECT_EQ(&first, &sampleFinding(*analysis, FindingKind::Regression, "2026-09-02"));
    EXPECT_THAT(headlineOf(*analysis, first), Says("tokens_per_sec fell 16% in inference_offline"));
    EXPECT_THAT(sentencesOf(*analysis, first).join(' '), Says("ROCm 7.2.4 → 10.0.0, torch 2.10.0 → 2.13.0"));
    EXPECT_THAT(first.cells(), testing::Contains("training_fsdp_8gpu::baseline-local"));

    EXPECT_EQ(sampleFinding(*analysis, FindingKind::NumericDrift, "2026-09-02").cells().size(), 4);
    const Finding& august = sampleFinding(*analysis, FindingKind::Regression, "2026-08-05");
    EXPECT_GE(august.cells().size(), 12);
    EXPECT_FALSE(august.isActive());
    EXPECT_GE(sampleFinding(*analysis, FindingKind::Improvement, "2026-08-15").cells().size(), 13);
    EXPECT_TRUE(sampleFinding(*analysis, FindingKind::Improvement, "2026-09-02").isActive());
    for (const Finding& finding : analysis->findings) {
        for (const FindingItem& item : finding.items)
            EXPECT_NE(item.cell + ' ' + item.metric, "training_ddp::baseline-local step_time_p99");
    }
}

TEST(Sample, FlagsTheInferenceRegressionOnItsFirstNight) {
    std::vector<Json> nights = sampleNights();
    nights.resize(31);
    const AnalysisPtr analysis = analysisOf(nights);
    const Finding& first = analysis->findings.at(0);
    EXPECT_EQ(&first, &sampleFinding(*analysis, FindingKind::Regression, "2026-09-02"));
    EXPECT_TRUE(first.isProvisional());
    EXPECT_EQ(first.items.front().cell, inferenceCell);
}

} // namespace nightjar::test

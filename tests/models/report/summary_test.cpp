#include "models/experiments/child_process.h"
#include "models/report/csv.h"
#include "models/report/renderers.h"
#include "models/report/result_summary.h"
#include "models/report/sections.h"
#include "tests/support/synthetic.h"

#include <QProcess>
#include <QTextDocument>

#include <random>

namespace nightjar::test {
namespace {

using testing::AllOf;
using testing::Not;

QString lastCellSummary(const std::vector<Json>& nights, const QString& cell) {
    const AnalysisPtr analysis = analysisOf(nights);
    return toMarkdown(summariseCell({*analysis, {inferenceCell}}, analysis->history->builds.back(), cell));
}

QString onlyBuildSummary(const Json& report) {
    const AnalysisPtr analysis = analysisOf({report});
    return toMarkdown(summariseBuild({*analysis}, analysis->history->builds.at(0)));
}

QString awkwardText(std::mt19937& random) {
    static const QStringList pieces{"<b>", "</b>", "*",   "**",   "_",     "`",   "|",     "[x](y)", "![",         "#",
                                    "# ",  "- ",   "1. ", "\\",   "&amp;", "~~",  "@team", "#12",    "http://x.y", "a",
                                    " b",  "'",    "\"",  "$(x)", ";",     "---", "=",     ">"};
    QString text;
    for (auto count = 1 + random() % 6; count > 0; --count)
        text += pieces.at(static_cast<qsizetype>(random() % pieces.size()));
    return text.simplified();
}

} // namespace

TEST(Summary, OfAFailingCellHasAllThatAnIssueNeeds) {
    const QString text = lastCellSummary({night(0, {row(inferenceCell, "pass", 40)}),
                                          night(5, {checksumFailureRow()}, {.rocm = "10.0.0"}),
                                          night(6, {checksumFailureRow()}, {.rocm = "10.0.0"})},
                                         inferenceCell);
    EXPECT_TRUE(text.startsWith("## `inference_offline::baseline-local` fails on gate 2019-01-07"));
    EXPECT_THAT(text, Says("| `logits_checksum` | 12345679 | = 12345678 | **broken** |"));
    EXPECT_THAT(
        text, AllOf(Says("First bad: gate 2019-01-06"), Says("Last good: gate 2019-01-01"), Says("4 days unobserved")));
    EXPECT_THAT(text, AllOf(Says("| **ROCm (differs)** | `7.2.4` | `10.0.0` |"), Not(Says("torch (differs)"))));
    EXPECT_THAT(text, Says("/compare/" + shaOfDay(0) + "..." + shaOfDay(5)));
    EXPECT_THAT(text, Says("nightjar reproduce inference_offline::baseline-local --build=gate:2019-01-07"));
    EXPECT_THAT(text, Says("aorta sweep run --recipe recipes/inference_offline.yaml"));
}

TEST(Summary, ClaimsNoLastGoodBuildThatWasNeverSeen) {
    const QString text = lastCellSummary({night(0, {row("race_8gpu::smoke", "fail", 0)})}, "race_8gpu::smoke");
    EXPECT_THAT(text, AllOf(Says("never seen passing"), Says("--nproc_per_node=8"), Not(Says("nightjar reproduce"))));
}

TEST(Summary, OfADeadNightIsNotHealthy) {
    EXPECT_THAT(onlyBuildSummary(deadCanary(0)), AllOf(Says("is broken: nothing ran"), Says("no usable results")));
}

TEST(Summary, ShowsEnoughDigitsToSeeThatABoundBroke) {
    EXPECT_EQ(observedText({"median_tpot_ms", "max", 2.39221, 2.3922}), "2.39221 ms");
}

TEST(Markdown, ImportedTextRendersAsItself) {
    std::mt19937 random(2);
    for (int round = 0; round < 1000; ++round) {
        const QString text = awkwardText(random);
        doc::Document document;
        document.paragraph(round % 2 == 0 ? doc::Text(text) : doc::code(text));
        const QString markdown = toMarkdown(document);
        QTextDocument rendered;
        rendered.setMarkdown(markdown);
        ASSERT_EQ(rendered.toPlainText().remove(QChar(0x200B)), text) << markdown.toStdString();
        ASSERT_THAT(rendered.toHtml(), Not(Says("href"))) << markdown.toStdString();
        ASSERT_THAT(markdown, Not(Says(" @team")));

        rendered.setHtml(toHtmlFragment(document));
        ASSERT_EQ(rendered.toPlainText().trimmed(), text);
    }
}

TEST(Markdown, ImportedTextCannotBreakATable) {
    doc::Document document;
    document.table({{{"A"}, {"B"}}, {{doc::code("x|y\nz"), "<img src=x> @team"}}});
    EXPECT_THAT(toMarkdown(document), Says("| x\\|y z | &lt;img src=x&gt; @&#8203;team |\n"));
}

TEST(Markdown, StaysWithinGitHubsLimitAndSaysWhatItCut) {
    std::vector<Json> rows;
    rows.reserve(3000);
    for (int i = 0; i < 3000; ++i)
        rows.push_back(row("entry::cell" + QString::number(i), i % 10 == 0 ? "fail" : "pass", 1));
    rows.front()["reasons"] = {std::string(100'000, 'x')};
    const QString text = onlyBuildSummary(night(0, rows));
    EXPECT_LT(text.size(), gitHubBodyLimit);
    EXPECT_THAT(text, AllOf(Says("300 fail"), Says("left out for length")));
}

TEST(ShellText, EachArgumentReachesTheProgramUnchanged) {
    std::mt19937 random(4);
    QStringList words;
    for (int i = 0; i < 200; ++i)
        words << awkwardText(random);
    QProcess shell;
    shell.start("sh", {"-c", shellText(QStringList{"printf", "%s\\n"} + words)});
    ASSERT_TRUE(shell.waitForFinished());
    EXPECT_EQ(QString::fromUtf8(shell.readAllStandardOutput()), words.join('\n') + '\n');
}

TEST(Csv, GuardsTextButNotNumbers) {
    CsvWriter csv;
    csv.addRow({"=1+1", "a,\"b\"", std::optional(-2.5), std::optional<double>(), "-2.5"});
    EXPECT_EQ(csv.bytes().toStdString(), "'=1+1,\"a,\"\"b\"\"\",-2.5,,'-2.5\r\n");
}

} // namespace nightjar::test

#include "tests/app/cli_fixture.h"

#include <QImage>
#include <QRegularExpression>
#include <QXmlStreamReader>

namespace nightjar::test {

using testing::AllOf;
using testing::Not;

class CliFindings : public CliTest {
protected:
    /// The story's gate nights, without its outage.
    QString importRegression() const {
        std::vector<Json> nights = storyNights();
        nights.resize(10);
        import(nights);
        return run({"findings", "--json"}).json().at(0)["id"].get<QString>();
    }
};

TEST_F(CliFindings, HaveTheContractsKeys) {
    importRegression();
    const Json finding = run({"findings", "--json"}).json().at(0);
    const Json expected{{"kind", "regression"},
                        {"lane", "gate"},
                        {"first_seen", "2019-01-07T03:00:00.250000+00:00"},
                        {"last_good", "2019-01-06T03:00:00.250000+00:00"},
                        {"active", true},
                        {"provisional", false},
                        {"state", "open"}};
    for (const auto& [key, value] : expected.items())
        EXPECT_EQ(finding.at(key), value) << key;
    EXPECT_EQ(finding["changed"],
              Json::parse(R"({"rocm": ["7.2.4", "10.0.0"], "torch": ["2.10.0+rocm7.2.4", "2.13.0+rocm10.0.0"]})"));
    EXPECT_EQ(finding["items"][0]["metric"], "tokens_per_sec");
    EXPECT_NEAR(finding["items"][0]["change_pct"].get<double>(), -19.8, 0.5);
}

TEST_F(CliFindings, CheckFailsUntilTheRegressionIsTriaged) {
    const QString id = importRegression();
    EXPECT_EQ(run({"check", "--max-age", "none"}).exitCode, 1);
    EXPECT_EQ(run({"triage", id, "expected", "--issue", "javascript:x"}).exitCode, 2);
    EXPECT_EQ(run({"triage", id, "acknowledged", "--note", "seen", "--issue", "https://example.org/7"}).exitCode, 0);
    EXPECT_EQ(run({"triage", id, "expected", "--json"}).json()["note"], "seen");
    EXPECT_EQ(run({"check", "--max-age", "none"}).exitCode, 0);
    import({nightWithoutGpus(10, {"gpu_smoke"})});
    EXPECT_EQ(run({"check", "--max-age", "none"}).exitCode, 1);
}

TEST_F(CliFindings, AProvisionalJumpPassesCheckAndCanBeExcluded) {
    import(nightsTaking(levels({{20, 10}, {1, 13}})));
    const auto count = [this] { return run({"findings", "--json"}).json().size(); };
    EXPECT_EQ(count(), 1U);
    EXPECT_EQ(run({"check", "--max-age", "none"}).exitCode, 0);
    EXPECT_EQ(run({"exclude", "latest"}).exitCode, 2);
    EXPECT_EQ(run({"exclude", "latest", "inference_offline", "--reason", "busy host"}).exitCode, 0);
    EXPECT_EQ(count(), 0U);
    EXPECT_THAT(run({"undo"}).output, Says("undoing excluding inference_offline"));
    EXPECT_EQ(count(), 1U);
    EXPECT_EQ(run({"direction", "mean_step_time_ms", "none"}).exitCode, 0);
    EXPECT_EQ(count(), 0U);
}

TEST_F(CliFindings, SplitMakesAFindingOfSomeCells) {
    import({night(0, {row(smokeCell, "fail", 0), row(inferenceCell, "fail", 0)})});
    const auto id = run({"findings", "--json"}).json().at(0)["id"].get<QString>();
    EXPECT_EQ(run({"split", id, "gpu_smoke", "--json"}).json()["items"].size(), 1U);
    EXPECT_EQ(run({"findings", "--json"}).json().size(), 2U);
}

TEST_F(CliFindings, CompareListsWorseFirst) {
    importRegression();
    const Json row = run({"compare", "rocm=7.2.4", "torch=2.13.0", "--json"}).json().at(0);
    EXPECT_EQ(row["cell"], Json(inferenceCell));
    EXPECT_EQ(row["judgement"], "worse");
    EXPECT_EQ(row["before"], 40.25);
    EXPECT_NEAR(row["change_pct"].get<double>(), 24.53, 0.01);
}

TEST_F(CliFindings, ReproducingOneStartsFromItsSymptom) {
    const QString id = importRegression();
    EXPECT_THAT(run({"reproduce", id, "--backend", "cpu", "--scale", "small"}).output,
                Says("Inconclusive. tokens_per_sec is "));
    EXPECT_THAT(
        run({"summary", id}).output,
        AllOf(Says("nightjar reproduce " + inferenceCell + " --build=gate:2019-01-07"), Says("**Inconclusive.**")));
}

TEST_F(CliFindings, ChartsAreDrawnWithoutADisplay) {
    const QString id = importRegression();
    ASSERT_EQ(run({"summary", id, "-o", scratch.path("issue.md")}).exitCode, 0);
    EXPECT_THAT(readFile(scratch.path("issue.md")), Says("](issue-chart1.png)"));
    const QImage chart(scratch.path("issue-chart1.png"));
    QSet<QRgb> colours;
    for (int x = 0; x < chart.width(); ++x)
        colours << chart.pixel(x, chart.height() / 2);
    EXPECT_GT(colours.size(), 5);

    const QString html = run({"summary", "--format", "html"}).output;
    EXPECT_THAT(html, AllOf(Says("Still active"), Says("src=\"data:image/png;base64,")));
    EXPECT_FALSE(html.contains(QRegularExpression(R"(src="(?!data:)|<link|<script)")));
}

TEST_F(CliFindings, ImportedTextStaysTextInEveryFormatOfEverySubject) {
    const QString cell = "=cmd()<script>@team|x::y";
    Json failing = row(cell, "fail", 0);
    failing["reasons"] = {"<script>\x01 @team"};
    import({night(0, {row(cell, "pass", 1)}), night(1, {failing})});
    const auto id = run({"findings", "--json"}).json().at(0)["id"].get<QString>();

    for (const QStringList& subject : QList<QStringList>{{}, {id}, {"--compare", "2019-01-01", "latest"}}) {
        const auto summary = [&](const char* format) {
            return run(QStringList{"summary", "--format", format} + subject);
        };
        EXPECT_THAT(summary("md").output, AllOf(Says("&lt;script&gt;"), Not(Says("<script")), Not(Says("@team"))));
        EXPECT_THAT(summary("html").output, AllOf(Says("&lt;script&gt;"), Not(Says("<script"))));
        EXPECT_THAT(summary("csv").output, AllOf(Says("'=cmd()"), Not(Says(",=")), Not(Says("\n="))));
        EXPECT_THAT(QString::fromStdString(summary("json").json().dump()), Says(cell));

        QXmlStreamReader xml(summary("junit").output);
        int failures = 0;
        while (!xml.atEnd())
            failures += xml.readNext() == QXmlStreamReader::StartElement && xml.name() == u"failure" ? 1 : 0;
        EXPECT_FALSE(xml.hasError());
        // The lane as a whole has one more, for being stale.
        EXPECT_EQ(failures, subject.isEmpty() ? 2 : 1);
    }
}

TEST_F(CliFindings, JoiningARenamedCellShowsTheStepThatItHidAndCanBeUndone) {
    std::vector<Json> nights;
    nights.reserve(20);
    for (int day = 0; day < 20; ++day)
        nights.push_back(
            night(day, {row(day < 17 ? "old::gemm" : "new::gemm", "pass", around(day < 17 ? 10 : 14, day))}));
    import(nights);
    const Json missing = run({"findings", "--json"}).json();
    const auto id = missing.at(0)["id"].get<QString>();
    EXPECT_THAT(run({"summary", id}).output, Says("nightjar join " + id));

    EXPECT_EQ(run({"join", id}).exitCode, 0);
    const Json joined = run({"findings", "--json"}).json();
    ASSERT_EQ(joined.size(), 1U);
    EXPECT_EQ(joined[0]["kind"], "regression");
    EXPECT_EQ(run({"series", "new::gemm", "mean_step_time_ms", "--json"}).json().size(), 20U);

    run({"undo"});
    EXPECT_EQ(run({"findings", "--json"}).json(), missing);
}

} // namespace nightjar::test

#include "models/report/junit.h"

#include "models/core/wording.h"
#include "models/report/finding_summary.h"
#include "models/report/finding_text.h"
#include "models/report/standing_text.h"

#include <QXmlStreamWriter>

#include <algorithm>

namespace nightjar {
namespace {

enum class CaseResult { Passed, Failure, Error, Skipped };

struct TestCase {
    QString group;
    QString name;
    CaseResult result = CaseResult::Passed;
    QString message{};
};

struct TestSuite {
    QString name;
    std::vector<TestCase> cases{};
};

TestCase caseOfRow(const Result& row) {
    const CaseResult result = row.verdict == Verdict::Pass   ? CaseResult::Passed
                              : row.verdict == Verdict::Fail ? CaseResult::Failure
                                                             : CaseResult::Skipped;
    return {row.entry, row.cell, result, (QStringList{nameOf(row.verdict)} + row.explanations()).join(": ")};
}

TestCase caseOfFinding(const Analysis& analysis, const Finding& finding) {
    const bool fails = finding.failsCheck();
    const bool isFine = !finding.isActive() || !finding.isProblem();
    return {nameOf(finding.kind), finding.id,
            fails    ? CaseResult::Failure
            : isFine ? CaseResult::Passed
                     : CaseResult::Skipped,
            headlineOf(analysis, finding) + ". " + sentencesOf(analysis, finding).join(' ')};
}

struct SuitesOf {
    const Analysis& analysis;

    std::vector<TestSuite> operator()(const BuildSubject& subject) const {
        const Build& build = *subject.build;
        TestSuite cells{laneOf(build).label() + ' ' + dateText(build.generatedAt)};
        for (const Result* row : subject.rows()) {
            if (!row->isOutageMarker())
                cells.cases.push_back(caseOfRow(*row));
        }
        if (build.status() == BuildStatus::Broken || !build.outageReasons().isEmpty())
            cells.cases.push_back({build.lane, "the nightly ran", CaseResult::Error, build.outageReasons().join("; ")});
        if (!subject.cell.isEmpty())
            return {cells};
        const auto isAmongCells = [&](const Finding& finding) {
            const bool isBreakage = finding.kind == FindingKind::Failure || finding.kind == FindingKind::Outage;
            return isBreakage && finding.episode.lastSeen == &build;
        };
        TestSuite findings{"findings"};
        for (const Finding* finding : findingsOfBuild(analysis, build)) {
            if (!isAmongCells(*finding))
                findings.cases.push_back(caseOfFinding(analysis, *finding));
        }
        if (const auto standing = standingAt(analysis, build)) {
            for (const QString& warning : warningsOf(analysis, *standing))
                findings.cases.push_back({build.lane, "the lane is current", CaseResult::Failure, warning});
        }
        return {cells, findings};
    }

    std::vector<TestSuite> operator()(const Finding* finding) const {
        return {{"findings", {caseOfFinding(analysis, *finding)}}};
    }

    std::vector<TestSuite> operator()(const Artifact* artifact) const {
        const Assessment assessment = assess(*artifact);
        const CaseResult result = assessment.verdict == ArtifactVerdict::Pass   ? CaseResult::Passed
                                  : assessment.verdict == ArtifactVerdict::Fail ? CaseResult::Failure
                                  : assessment.gaps.isEmpty()                   ? CaseResult::Skipped
                                                                                : CaseResult::Error;
        return {{artifact->label(),
                 {{artifact->kind(), artifact->name, result,
                   (QStringList{assessment.text()} + assessment.warnings).join(' ')}}}};
    }

    std::vector<TestSuite> operator()(const Comparison& comparison) const {
        TestSuite suite{"from " + comparison.before.label + " to " + comparison.after.label};
        for (const MetricComparison& row : comparison.metrics) {
            const Metric& info = *row.definition;
            const bool bad = row.judgement == Judgement::Worse ||
                             (row.judgement == Judgement::OneSided && row.lacksAfter) ||
                             (row.judgement == Judgement::Changed && !info.describesRun());
            const bool fine = row.judgement == Judgement::Same || row.judgement == Judgement::Better;
            suite.cases.push_back({row.cell, row.metric,
                                   bad    ? CaseResult::Failure
                                   : fine ? CaseResult::Passed
                                          : CaseResult::Skipped,
                                   nameOf(row.judgement) + ": " + valueText(info, row.valueBefore()) + " → " +
                                       valueText(info, row.valueAfter()) +
                                       (row.remark.isEmpty() ? QString() : "; " + row.remark)});
        }
        for (const auto* flips : {&comparison.flips, &comparison.oneSided}) {
            for (const VerdictFlip& flip : *flips) {
                const CaseResult result = flip.after == Verdict::Fail   ? CaseResult::Failure
                                          : flip.after == Verdict::Pass ? CaseResult::Passed
                                                                        : CaseResult::Skipped;
                suite.cases.push_back({flip.cell, "verdict", result, flip.text()});
            }
        }
        return {suite};
    }
};

void writeSuite(QXmlStreamWriter& xml, const TestSuite& suite) {
    // XML cannot hold control characters at all, escaped or not.
    const auto attribute = [&](const char* name, const QString& value) { xml.writeAttribute(name, singleLine(value)); };
    const auto count = [&](CaseResult result) {
        return QString::number(std::ranges::count(suite.cases, result, &TestCase::result));
    };
    xml.writeStartElement("testsuite");
    attribute("name", suite.name);
    attribute("tests", QString::number(suite.cases.size()));
    attribute("failures", count(CaseResult::Failure));
    attribute("errors", count(CaseResult::Error));
    attribute("skipped", count(CaseResult::Skipped));
    for (const TestCase& test : suite.cases) {
        xml.writeStartElement("testcase");
        attribute("classname", test.group);
        attribute("name", test.name);
        if (test.result != CaseResult::Passed) {
            xml.writeEmptyElement(test.result == CaseResult::Failure ? "failure"
                                  : test.result == CaseResult::Error ? "error"
                                                                     : "skipped");
            attribute("message", test.message);
        }
        xml.writeEndElement();
    }
    xml.writeEndElement();
}

} // namespace

QByteArray subjectJUnit(const Analysis& analysis, const Subject& subject) {
    QByteArray bytes;
    QXmlStreamWriter xml(&bytes);
    xml.setAutoFormatting(true);
    xml.writeStartDocument();
    xml.writeStartElement("testsuites");
    for (const TestSuite& suite : std::visit(SuitesOf{analysis}, subject))
        writeSuite(xml, suite);
    xml.writeEndDocument();
    return bytes;
}

} // namespace nightjar

#include "models/report/csv.h"

#include "models/analysis/series.h"
#include "models/core/artifact_date.h"
#include "models/core/wording.h"
#include "models/report/finding_summary.h"
#include "models/report/standing_text.h"

#include <QLocale>
#include <QRegularExpression>

#include <cmath>

namespace nightjar {
namespace {

QString exclusionNote(const Annotations& annotations, const Build& build, const QString& cell, const QString& metric) {
    const Exclusion* exclusion = annotations.exclusionOf(build, cell, metric);
    return exclusion != nullptr ? "excluded: " + exclusion->reason : QString();
}

struct CsvRows {
    const Analysis& analysis;
    CsvWriter csv{};

    void operator()(const BuildSubject& subject) {
        const Build& build = *subject.build;
        const auto standing = standingAt(analysis, build);
        const QStringList warnings = standing ? warningsOf(analysis, *standing) : QStringList();
        const auto add = [&](const QString& cell, const QString& verdict, const Metric& metric,
                             std::optional<double> value, QStringList notes) {
            notes << exclusionNote(analysis.history->annotations, build, cell, metric.name) << warnings;
            notes.removeAll(QString());
            csv.addRow({isoText(build.generatedAt), build.lane, build.properties.value("rocm"),
                        build.properties.value("torch"), build.commit.id, cell, verdict, metric.name, value,
                        metric.unit, notes.join("; ")});
        };
        csv.addRow({"generated_at", "lane", "rocm", "torch", "head_sha", "cell", "verdict", "metric", "value", "unit",
                    "note"});
        if (build.results.empty())
            add({}, {}, {}, {}, QStringList{"nothing ran"} + build.outageReasons());
        for (const Result* row : subject.rows()) {
            QStringList notes = row->explanations();
            if (build.local && build.hasInjectedFault())
                notes << "injected " + build.local->injectedFault;
            if (row->measurements.values().empty())
                add(row->cell, nameOf(row->verdict), {}, {}, notes);
            for (const auto& [metric, value] : row->measurements) {
                const bool startUp = metric.includesStartUp;
                add(row->cell, nameOf(row->verdict), metric, value,
                    startUp ? notes + QStringList{"includes start-up"} : notes);
            }
        }
    }

    void operator()(const Finding* finding) {
        const auto time = [](const Build* build) { return build != nullptr ? isoText(build->generatedAt) : QString(); };
        csv.addRow({"id", "kind", "lane", "first_seen", "last_good", "recovered", "provisional", "state", "cell",
                    "metric", "before", "after", "change_pct", "note", "triage_note"});
        const std::vector<FindingItem> whole{{.cell = {}, .episode = finding->episode}};
        for (const FindingItem& item : finding->items.empty() ? whole : finding->items) {
            csv.addRow({finding->id, nameOf(finding->kind), finding->lane.name, time(item.episode.firstSeen),
                        time(item.episode.lastGood), time(item.episode.recovered), item.provisional ? "true" : "false",
                        nameOf(finding->triage.state), item.cell, item.metric, item.before, item.after,
                        item.changePercent(), item.includesStartUp ? "includes start-up" : item.remark,
                        finding->triage.note});
        }
    }

    void operator()(const Artifact* artifact) {
        const Assessment assessment = assess(*artifact);
        const Provenance& provenance = artifact->provenance();
        const auto add = [&](const QString& item, const QString& measure, std::optional<double> value,
                             const QString& note) {
            csv.addRow({artifact->name, artifact->kind(), isoText(*artifact), provenance.gpu(),
                        provenance.commits.join(' '), assessment.verdict ? nameOf(*assessment.verdict) : QString(),
                        item, measure, value, note, nameOf(dateOriginOf(*artifact))});
        };
        csv.addRow({"id", "kind", "date", "gpu", "commit", "verdict", "item", "measure", "value", "note", "date_from"});
        add({}, {}, {}, (QStringList{assessment.reason} + assessment.warnings).join(' '));
        if (const KernelCheck* check = artifact->check()) {
            for (const CheckCase& one : check->cases) {
                add(one.fullName(), "differing", one.diagnosis ? std::optional(one.diagnosis->differing) : std::nullopt,
                    nameOf(one.outcome) + ": " + one.detail);
                for (const auto& [measure, value] :
                     {std::pair{"relative_error", one.relativeError}, {"time_ms", one.timeMs}}) {
                    if (value)
                        add(one.fullName(), measure, value, {});
                }
            }
        }
        if (const ParitySweep* sweep = artifact->sweep()) {
            for (const ParityPoint& point : sweep->points) {
                for (int rank = 0; rank < sweep->rankCount; ++rank)
                    add(point.name, "distinct digests on rank " + QString::number(rank), point.digestsPerRank.at(rank),
                        point.isControl() ? "control" : "");
            }
        }
    }

    void operator()(const Comparison& comparison) {
        csv.addRow({"cell", "metric", "before", "after", "unit", "change_pct", "interval_low_pct", "interval_high_pct",
                    "effect_size", "judgement", "note"});
        for (const MetricComparison& row : comparison.metrics) {
            const auto low = row.interval ? std::optional(row.interval->first) : std::nullopt;
            const auto high = row.interval ? std::optional(row.interval->second) : std::nullopt;
            csv.addRow({row.cell, row.metric, row.valueBefore(), row.valueAfter(), row.definition->unit,
                        row.changePercent(), low, high, row.effectSize, nameOf(row.judgement), row.remark});
        }
        for (const auto* flips : {&comparison.flips, &comparison.oneSided}) {
            for (const VerdictFlip& flip : *flips)
                csv.addRow({flip.cell, "", "", "", "", "", "", "", "", "changed", "verdict: " + flip.text()});
        }
    }
};

} // namespace

QString spreadsheetText(const QString& text) {
    static const QRegularExpression formula(R"(^(?:[\t\r]|\s*[=+@-]))");
    return formula.match(text).hasMatch() ? '\'' + text : text;
}

CsvField::CsvField(const QString& text) : m_encoded(spreadsheetText(text)) {
    static const QRegularExpression needsQuotes(R"([",;\t\r\n])");
    if (m_encoded.contains(needsQuotes))
        m_encoded = '"' + m_encoded.replace('"', "\"\"") + '"';
}

CsvField::CsvField(std::optional<double> number)
    : m_encoded(!number                  ? QString()
                : std::isfinite(*number) ? QString::number(*number, 'f', QLocale::FloatingPointShortest)
                                         : spreadsheetText(exactText(*number))) {}

void CsvWriter::addRow(const std::vector<CsvField>& fields) {
    QStringList encoded;
    for (const CsvField& field : fields)
        encoded << field.encoded();
    m_text += encoded.join(',') + "\r\n";
}

QByteArray subjectCsv(const Analysis& analysis, const Subject& subject) {
    CsvRows rows{analysis};
    std::visit(rows, subject);
    return rows.csv.bytes();
}

QByteArray seriesCsv(const History& history, const BuildList& builds, const QStringList& cells, const QString& metric) {
    CsvWriter csv;
    csv.addRow({"generated_at", "lane", "rocm", "torch", "head_sha", "cell", "metric", "value", "unit",
                "percent_of_baseline", "verdict", "properties", "note"});
    for (const QString& cell : cells) {
        const Series series = seriesOf(builds, cell, metric);
        const auto baseline = baselineOf(series);
        for (const SeriesPoint& point : series) {
            const Build& build = *point.build;
            csv.addRow({isoText(build.generatedAt), build.lane, build.properties.value("rocm"),
                        build.properties.value("torch"), build.commit.id, cell, metric, point.measured(),
                        point.definition != nullptr ? point.definition->unit : history.metric(metric).unit,
                        percentOf(point.value, baseline),
                        point.result != nullptr ? nameOf(point.result->verdict) : QString(),
                        propertiesText(build.properties), exclusionNote(history.annotations, build, cell, metric)});
        }
    }
    return csv.bytes();
}

} // namespace nightjar

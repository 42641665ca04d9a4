// github-action-benchmark: the history that it keeps in data.js, and the custom JSON that it takes from any tool.

#include "models/readers/json/json.h"
#include "models/readers/json/json_field.h"
#include "models/readers/results/formats.h"

#include <QRegularExpression>
#include <QSet>

namespace nightjar {
namespace {

/// Teams write their stack into this free text: "Run: ... | GPU: AMD Instinct MI355X | ROCm: 7.2.1".
void describeFromExtra(const QString& extra, RunBuilder& run) {
    static const QRegularExpression stack(
        R"((?:^|[|\n;,])\s*(gpu|cpu|rocm|cuda|driver|(?:py)?torch|triton|jax|[nr]ccl|cudnn|python) *[:=] *([^|\n;,]+))",
        QRegularExpression::CaseInsensitiveOption);
    // "cpu: 215 ns" is how the action passes on Google Benchmark's processor time.
    static const QRegularExpression measurement(R"(^[\d.e+-]+ ?(\S?s|%|\S?i?B)\s*$)");
    for (const auto& match : stack.globalMatch(extra)) {
        if (!measurement.match(match.captured(2)).hasMatch())
            run.describe(match.captured(1).toLower().replace("pytorch", "torch"), match.captured(2));
    }
}

void readBench(const JsonField& bench, const QString& suite, Direction stated, RunBuilder& run) {
    const QString name = bench["name"].required().text().trimmed();
    if (name.isEmpty())
        bench["name"].failExpecting("a name");
    CellBuilder& cell = run.cell(suite, name);
    if (const auto value = bench["value"].anyNumber())
        cell.add(soleMetric(name, bench["unit"].text(), stated), *value);
    else
        cell.judge(Verdict::Skip, "the file gives no value");
}

void readHistoryEntry(const JsonField& entry, const QString& suite, const QString& repository, Reading& reading) {
    const auto time = timeSinceEpoch(entry["date"].required().number());
    if (!time)
        entry["date"].failExpecting("milliseconds since 1970");
    const JsonField commit = entry["commit"];
    RunBuilder& run = reading.runAt(time, {commitIdIn(commit["id"].text())});
    run.commit.repository = repository;
    run.commit.time = parseTimestamp(commit["timestamp"].text());

    static const QStringList biggerIsBetter{"customBiggerIsBetter", "pytest", "benchmarkjs"};
    const Direction stated = biggerIsBetter.contains(entry["tool"].text()) ? Direction::Higher : Direction::Lower;
    QSet<QString> extras;
    const JsonField benches = entry["benches"];
    for (const JsonField& bench : benches.required().items()) {
        readBench(bench, suite, stated, run);
        if (const JsonField extra = bench["extra"]; extra.isText())
            extras << extra.text();
    }
    for (const QString& extra : std::as_const(extras))
        describeFromExtra(extra, run);
}

void readHistory(const Json& record, Reading& reading) {
    const JsonField root(record);
    const QString repository = webAddressOf(textAt(record, {"repoUrl"}));
    const JsonField suites = root["entries"];
    for (const JsonField& suite : suites.required().members()) {
        // Without the action's default name, the cells are those of the custom JSON that the history was made from.
        const QString name = suite.key() == "Benchmark" ? QString() : suite.key();
        for (const JsonField& entry : suite.items())
            readHistoryEntry(entry, name, repository, reading);
    }
}

void blankAssignment(QByteArray& text) {
    const qsizetype start = text.indexOf('{');
    if (start < 0 || !text.first(start).contains("BENCHMARK_DATA"))
        return;
    std::replace_if(text.begin(), text.begin() + start, [](char byte) { return byte != '\n'; }, ' ');
    if (const qsizetype end = text.lastIndexOf(';'); end > text.lastIndexOf('}'))
        text[end] = ' ';
}

void readCustomRecord(const Json& record, Reading& reading) {
    const JsonField bench(record);
    if (!record.contains("value"))
        bench["value"].required();
    readBench(bench, {}, Direction::None, reading.run());
    describeFromExtra(textAt(record, {"extra"}), reading.run());
}

} // namespace

const JsonFormat actionHistoryFormat{[](const Json& record) {
                                         return memberAt(record, {"entries"}).is_object() &&
                                                (record.contains("lastUpdate") || record.contains("repoUrl"));
                                     },
                                     eachRecord<readHistory>, blankAssignment};

const JsonFormat customJsonFormat{[](const Json& record) {
                                      return record.contains("name") && record.contains("value") &&
                                             (record.contains("unit") || memberAt(record, {"value"}).is_number());
                                  },
                                  eachRecord<readCustomRecord>};

} // namespace nightjar

// nccl-tests and rccl-tests: the tables that they print, and their JSON.

#include "models/readers/json/json_field.h"
#include "models/readers/results/formats.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QSet>

#include <algorithm>

namespace nightjar {
namespace {

/// The out-of-place or the in-place half of a row.
struct CollectiveTiming {
    bool isInPlace = false;
    bool isCpuTime = false;
    double microseconds = 0;
    double algorithmBandwidth = 0;
    double busBandwidth = 0;
    bool isChecked = false;
    QString fault{};
};

struct CollectiveRow {
    qint64 bytes = 0;
    QString type;
    QString reduction;
    QString root;
    std::vector<CollectiveTiming> timings{};
};

/// One start of the program.
struct CollectiveTest {
    QString name;
    qint64 ranks = 0;
    qsizetype nodes = 0;
    QStringList gpus;
    bool usesGraphs = false;
    std::vector<CollectiveRow> rows;
    bool hasEnded = false;
    bool hasWrongValues = false;
    QStringList faults;
};

/// "all_reduce" for "./build/all_reduce_perf" or "AllReduce-8.log". Empty if the text names no collective.
QString collectiveIn(const QString& text) {
    static const QRegularExpression names(
        "all[-_]?reduce(?:_bias)?|all[-_]?gatherv?|reduce[-_]?scatter|all[-_]?to[-_]?allv?|send[-_]?recv|broadcast|"
        "hypercube|reduce|gather|scatter");
    static const QRegularExpression twoWords("^(all(?!to)|reduce(?=s))");
    static const QRegularExpression joint("(?<=all|reduce|to|send)[-_](?!bias)");
    return names.match(text.toLower()).captured().remove(joint).replace(twoWords, "\\1_");
}

/// 22807 is 2.28.7, and 2708 is 2.7.8.
QString ncclVersionText(int code) {
    const int major = code < 10000 ? 1000 : 10000;
    return code <= 0 ? QString() : QString("%1.%2.%3").arg(code / major).arg(code % major / 100).arg(code % 100);
}

QString wrongElements(double count) {
    return count > 0 ? "wrong elements: " + QString::number(count, 'g', 12) : QString();
}

/// Bandwidths are printed with two decimals, so those of small messages are worked out again from the time.
/// `busFactor` is the bus bandwidth over the algorithm's, or 0 if no row shows it precisely.
void addTiming(const CollectiveTiming& timing, qint64 bytes, double busFactor, CellBuilder& cell) {
    if (!timing.fault.isEmpty())
        cell.judge(Verdict::Fail, timing.fault);
    else if (timing.isChecked)
        cell.judge(Verdict::Pass);
    if (timing.microseconds == 0)
        return;
    const QString prefix = timing.isInPlace ? "in_place_" : "";
    const QString suffix = timing.isInPlace ? ", in place" : "";
    cell.add(timingMetric(prefix + (timing.isCpuTime ? "cpu_time" : "time"), "us",
                          (timing.isCpuTime ? "CPU time" : "time") + suffix),
             timing.microseconds);
    const bool isCoarse = timing.algorithmBandwidth < 1 && !timing.isCpuTime;
    const double algorithm =
        isCoarse ? static_cast<double>(bytes) / timing.microseconds / 1e3 : timing.algorithmBandwidth;
    const double bus = isCoarse && busFactor > 0 ? algorithm * busFactor : timing.busBandwidth;
    if (bus != 0)
        cell.add(rateMetric(prefix + "busbw", "GB/s", "bus bandwidth" + suffix), bus);
    if (algorithm != 0)
        cell.add(rateMetric(prefix + "algbw", "GB/s", "algorithm bandwidth" + suffix), algorithm);
}

void addCollectiveTest(CollectiveTest test, RunBuilder& run) {
    test.gpus.removeDuplicates();
    test.gpus.sort();
    run.describe("gpu", test.gpus.join(" + "));
    if (run.machine.isEmpty())
        run.machine = test.gpus.join(" + ");
    const auto countAbove = [](qsizetype count, int least) {
        return count > least ? QString::number(count) : QString();
    };
    const QString name = test.name + parameterText("ranks", countAbove(test.ranks, 0)) +
                         parameterText("nodes", countAbove(test.nodes, 1)) +
                         parameterText("graph", test.usesGraphs ? "1" : "");

    CollectiveTiming fastest;
    bool isChecked = false;
    bool showsFault = false;
    for (const CollectiveRow& row : test.rows) {
        for (const CollectiveTiming& timing : row.timings) {
            fastest = timing.algorithmBandwidth > fastest.algorithmBandwidth ? timing : fastest;
            isChecked = isChecked || timing.isChecked;
            showsFault = showsFault || !timing.fault.isEmpty();
        }
    }
    const double busFactor = fastest.algorithmBandwidth >= 1 ? fastest.busBandwidth / fastest.algorithmBandwidth : 0;

    // The footer says OK also when nothing was checked.
    CellBuilder& whole = run.cell(name);
    whole.judge(isChecked ? Verdict::Pass : Verdict::Record);
    if (test.hasWrongValues || showsFault)
        whole.judge(Verdict::Fail, "values were out of bounds");
    if (!test.hasEnded)
        whole.judge(Verdict::Fail, "the output ends before its footer: the test crashed or hung");
    for (const QString& fault : std::as_const(test.faults))
        whole.judge(Verdict::Fail, fault);

    for (const CollectiveRow& row : test.rows) {
        if (row.bytes == 0)
            continue;
        CellBuilder& cell = run.cell(name + parameterText("type", row.type) +
                                     parameterText("redop", row.reduction == "none" ? QString() : row.reduction) +
                                     parameterText("root", row.root == "-1" ? QString() : row.root) +
                                     parameterText("size", QString::number(row.bytes)));
        for (CollectiveTiming timing : row.timings) {
            // Old versions print an error's size, and only the footer says that one was too large.
            timing.isChecked = timing.isChecked && (showsFault || !test.hasWrongValues);
            addTiming(timing, row.bytes, busFactor, cell);
        }
    }
}

/// Reads a log a line at a time. Other programs and other ranks write into it too.
class CollectiveLog {
public:
    explicit CollectiveLog(Reading& reading) : m_reading(reading) {}

    void read(QString line, qint64 number) {
        // srun --label, mpirun --tag-output, and the time in a CI log.
        static const QRegularExpression prefix(R"(^(\S+Z )?\s*(\d+: |\[[\w,]+\](<std\w+>)?: ?)?)");
        static const QRegularExpression debugMessage(R"((?<![A-Za-z])[A-Za-z][\w.-]{0,80}:\d+:\d+ \[\d+\] .*)");
        static const QRegularExpression colour(R"(\x1b\[[\d;]*m)");
        line.remove(colour);
        noteVersions(line);
        if (line.contains(QLatin1String("] NCCL ")))
            line.remove(debugMessage);
        line = line.mid(prefix.match(line).capturedLength()).simplified();
        if (line.startsWith('#'))
            readComment(line);
        else if (!m_columns.isEmpty() && !line.isEmpty() && line.front().isDigit())
            readFields(line, number);
        else
            readOther(line);
    }

    bool finish() {
        endTest();
        return m_tests > 0;
    }

private:
    void noteVersions(const QString& line) {
        static const QRegularExpression version(
            R"(([NR]CCL|ROCm|HIP) version *:? *(\d+(?:\.\d+)+)(?:\+cuda([\d.]+))?)");
        if (!line.contains(QLatin1String("version")))
            return;
        if (const auto match = version.match(line); match.hasMatch()) {
            m_reading.run().describe(match.captured(1).toLower(), match.captured(2));
            m_reading.run().describe("cuda", match.captured(3));
        }
        static const QRegularExpression library(R"(([nr]ccl)-library=(\d+))");
        if (const auto match = library.match(line); match.hasMatch())
            m_reading.run().describe(match.captured(1), ncclVersionText(match.captured(2).toInt()));
    }

    void readOther(const QString& line) {
        static const QRegularExpression program(R"(\b[a-z_]{1,30}_perf\b)");
        static const QRegularExpression failure(R"(Test (NCCL|CUDA|HIP) failure.*|Test timeout.*)");
        if (const auto match = failure.match(line); match.hasMatch() && m_test)
            m_test->faults << match.captured();
        else if (const QString name = collectiveIn(program.match(line).captured()); !name.isEmpty())
            m_nextName = name;
    }

    void readComment(const QString& line) {
        static const QRegularExpression start(R"(^# nThreads?:? \d+ nGpus)");
        static const QRegularExpression rank(R"(^# Rank (\d+) .*?\bon (\S+) device \d+ \[.*?\] (.*))");
        static const QRegularExpression graphs("graph: [1-9]");
        static const QRegularExpression header(R"(^# size count .*time algbw busbw)");
        if (line.startsWith("# Collective test starting:")) {
            m_nextName = line.section(' ', 4).section('/', -1).remove("_perf");
        } else if (start.match(line).hasMatch()) {
            endTest();
            test().usesGraphs = graphs.match(line).hasMatch();
        } else if (const auto match = rank.match(line); match.hasMatch()) {
            if (m_test && m_test->hasEnded)
                endTest();
            test().ranks = std::max<qint64>(test().ranks, match.captured(1).toInt() + qint64{1});
            m_hosts << match.captured(2);
            test().nodes = m_hosts.size();
            test().gpus << match.captured(3);
        } else if (header.match(line).hasMatch()) {
            if (m_test && m_test->hasEnded)
                endTest();
            test();
            m_columns = line.mid(2).split(' ');
            // What follows the last half, such as a time or the protocol, may be blank or hold spaces.
            m_columns = m_columns.mid(0, m_columns.lastIndexOf("busbw") + 2);
        } else if (line.contains("in-place") || line.contains("out-of-place")) {
            m_beginsInPlace = !line.contains("out-of-place");
        } else if (m_test) {
            readFooter(line, *m_test);
        }
    }

    void readFooter(const QString& line, CollectiveTest& test) {
        if (line.startsWith("# Out of bounds values")) {
            if (test.rows.empty())
                throw InputError(
                    "a test of nccl-tests ends without a table whose header has size, count, time, algbw and busbw");
            test.hasEnded = true;
            test.hasWrongValues = line.contains("FAILED");
            m_columns.clear();
        } else if (line.startsWith("# Avg bus bandwidth") && line.contains("FAILED")) {
            test.faults << "the average bus bandwidth is below the limit that was set";
        }
    }

    /// A row is printed in three steps, and a message may come between them.
    void readFields(const QString& line, qint64 number) {
        static const QRegularExpression rowStart(R"(^\d+ \d+ [a-z]\w*( |$))");
        static const QRegularExpression onlyNumbers(R"(^([\d.e+*-]+( |$)|N/A( |$))+$)");
        if (rowStart.match(line).hasMatch()) {
            dropOpenRow();
            m_fields = line.split(' ');
            m_lineOfRow = number;
        } else if (!m_fields.isEmpty() && onlyNumbers.match(line).hasMatch()) {
            m_fields << line.split(' ');
        }
        if (m_fields.size() >= m_columns.size())
            addRow(std::exchange(m_fields, {}), number);
    }

    void dropOpenRow() {
        if (!std::exchange(m_fields, {}).isEmpty())
            m_reading.warn(QString("the row at line %1 is not whole, and is left out").arg(m_lineOfRow));
    }

    void addRow(const QStringList& fields, qint64 number) {
        const auto field = [&](const char* column) { return fields.value(m_columns.indexOf(QLatin1String(column))); };
        CollectiveRow row{fields[0].toLongLong(), field("type"), field("redop"), field("root")};
        for (qsizetype column = 0; column + 2 < m_columns.size(); ++column) {
            if (!m_columns[column].endsWith("time"))
                continue;
            const auto value = [&](qsizetype offset) {
                bool isNumber = false;
                const double read = fields[column + offset].toDouble(&isNumber);
                if (!isNumber)
                    throw InputError(QString("line %1: %2 '%3' is not a number")
                                         .arg(QString::number(number), m_columns[column + offset],
                                              fields[column + offset].left(40)));
                return read;
            };
            const QString check = fields.value(column + 3, "N/A");
            const bool countsElements = m_columns.value(column + 3) == "#wrong";
            row.timings.push_back({m_beginsInPlace || !row.timings.empty(), m_columns[column] == "cputime", value(0),
                                   value(1), value(2), !check.startsWith("N/A"),
                                   check.contains('*') ? "the error is too large"
                                   : countsElements    ? wrongElements(check.toDouble())
                                                       : QString()});
        }
        test().rows.push_back(std::move(row));
    }

    CollectiveTest& test() {
        if (!m_test) {
            m_test.emplace();
            m_test->name = std::exchange(m_nextName, {});
        }
        return *m_test;
    }

    void endTest() {
        if (!m_test)
            return;
        if (m_test->name.isEmpty())
            m_test->name = collectiveIn(QFileInfo(m_reading.input.path).fileName());
        if (m_test->name.isEmpty()) {
            // Two tables without a name may be of different collectives, so they must not pass as repetitions.
            m_test->name = ++m_unnamed == 1 ? "collective" : "collective " + QString::number(m_unnamed);
            m_reading.warn(
                "this version does not print the collective's name; put it in the file's name, as in all_reduce.log");
        }
        addCollectiveTest(std::move(*m_test), m_reading.run());
        m_test.reset();
        m_hosts.clear();
        m_columns.clear();
        dropOpenRow();
        ++m_tests;
    }

    Reading& m_reading;
    std::optional<CollectiveTest> m_test;
    QSet<QString> m_hosts;
    QString m_nextName;
    QStringList m_columns;
    QStringList m_fields;
    qint64 m_lineOfRow = 0;
    bool m_beginsInPlace = false;
    int m_tests = 0;
    int m_unnamed = 0;
};

bool readCollectiveLog(const QByteArray& text, Reading& reading) {
    if (!text.contains(" nGpus") && !text.contains(" busbw"))
        return false;
    CollectiveLog log(reading);
    const char lineEnd = text.contains('\n') ? '\n' : '\r';
    qint64 number = 0;
    for (qsizetype start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::find(text.begin() + start, text.end(), lineEnd) - text.begin();
        log.read(QString::fromUtf8(text.data() + start, std::min(end - start, qsizetype{4096})), ++number);
    }
    return log.finish();
}

CollectiveRow collectiveRowOf(const JsonField& result) {
    CollectiveRow row{result["size"].required().text().toLongLong(), result["type"].text(),
                      result["redop"].text().trimmed(), result["root"].text().trimmed()};
    for (const bool isInPlace : {false, true}) {
        const JsonField half = result[isInPlace ? "in_place" : "out_of_place"];
        const bool isCpuTime = !half["cpu_time"].isAbsent();
        const auto value = [&](std::string_view key) { return half[key].anyNumber().value_or(0); };
        if (!half.isAbsent())
            row.timings.push_back({isInPlace, isCpuTime, value(isCpuTime ? "cpu_time" : "time"), value("alg_bw"),
                                   value("bus_bw"), !half["nwrong"].isAbsent(), wrongElements(value("nwrong"))});
    }
    return row;
}

void readCollectiveJson(const Json& record, Reading& reading) {
    RunBuilder& run = reading.run();
    run.noteTime(parseTimestamp(textAt(record, {"start_time"})));
    for (const QString& library : {QString("nccl"), QString("rccl")})
        run.describe(library, ncclVersionText(textAt(record, {library.toStdString() + "_version"}).toInt()));

    const JsonField root(record);
    CollectiveTest test;
    test.name = root["args"].texts().value(0).section('/', -1).remove("_perf");
    if (test.name.isEmpty())
        test.name = "collective";
    const Json& config = memberAt(record, {"config"});
    test.usesGraphs = textAt(config, {"graph"}).toInt() > 0;
    const Json& devices = memberAt(config, {"devices"});
    QSet<QString> hosts;
    for (const Json& device : devices) {
        hosts << textAt(device, {"hostname"});
        test.gpus << textAt(device, {"device_info"});
    }
    test.nodes = hosts.size();
    // It lists one device for each process.
    const auto each = [&](std::string_view key) { return std::clamp(textAt(config, {key}).toInt(), 1, 64); };
    test.ranks = std::max<qint64>(std::ssize(devices), 1) * each("nthreads") * each("ngpus");

    const JsonField results = root["results"];
    for (const JsonField& result : results.items())
        test.rows.push_back(collectiveRowOf(result));
    test.hasEnded = record.contains("out_of_bounds");
    test.hasWrongValues = textAt(record, {"out_of_bounds", "okay"}) == "false";
    if (textAt(record, {"average_bus_bandwidth", "okay"}) == "false")
        test.faults << "the average bus bandwidth is below the limit that was set";
    addCollectiveTest(std::move(test), run);
}

/// rccl-tests has JSON of its own: a record for each half of a row, written when the test has ended.
void readRcclRecords(const JsonRecords& records, Reading& reading) {
    std::map<std::tuple<QString, qint64, int>, CollectiveTest> tests;
    records.forEach([&](const Json& record) {
        const JsonField root(record);
        const QString stated = root["name"].required().text();
        const QString name = collectiveIn(stated).isEmpty() ? stated : collectiveIn(stated);
        const qint64 ranks = root["gpus"].count().value_or(1) * qint64{root["ranks"].count().value_or(1)};
        const int nodes = root["nodes"].count().value_or(1);
        CollectiveTest& test = tests[{name, ranks, nodes}];
        test.name = name;
        test.ranks = root["gpus"].isAbsent() ? ranks * root["gpusPerRank"].count().value_or(1) : ranks;
        test.nodes = nodes;
        test.hasEnded = true;
        const QString wrong = textAt(record, {"wrong"});
        const auto value = [&](std::string_view key) { return root[key].required().number().value_or(0); };
        test.rows.push_back({root["size"].required().text().toLongLong(),
                             root["type"].text(),
                             root["redop"].text(),
                             {},
                             {{value("inPlace") != 0, false, value("time"), value("algBw"), value("busBw"),
                               !wrong.isEmpty() && wrong != "N/A", wrongElements(wrong.toDouble())}}});
    });
    for (auto& [key, test] : tests)
        addCollectiveTest(std::move(test), reading.run());
}

} // namespace

const JsonFormat rcclRecordsFormat{
    [](const Json& record) { return record.contains("inPlace") && record.contains("busBw"); }, readRcclRecords};

const JsonFormat ncclJsonFormat{[](const Json& record) {
                                    return (record.contains("nccl_version") || record.contains("rccl_version")) &&
                                           record.contains("args");
                                },
                                eachRecord<readCollectiveJson>};

const TextFormat ncclTextFormat{readCollectiveLog};

} // namespace nightjar

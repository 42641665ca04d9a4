#include "models/readers/aorta/nightly_reader.h"
#include "models/readers/results/report_writer.h"
#include "models/readers/results/result_file.h"
#include "tests/support/testing.h"

#include <QDir>
#include <QLocale>
#include <QRegularExpression>

#include <cmath>
#include <random>

namespace nightjar::test {
namespace {

using testing::ElementsAre;

ResultFile fileOf(const QByteArray& bytes, const QString& path = "results") {
    EXPECT_TRUE(mayBeResultFile(bytes.left(4096), path));
    const auto file = readResultFile({bytes, path});
    if (!file)
        throw InputError("not recognised");
    return *file;
}

/// A line for each value, or for a cell without any: "cell: verdict metric=1.5 ms lower x3 (reason)".
QStringList linesOf(const Build& build) {
    QStringList lines;
    for (const Result& row : build.results) {
        const QString start = row.cell + ": " + nameOf(row.verdict);
        if (row.measurements.metrics().isEmpty())
            lines << start + (row.reasons.isEmpty() ? "" : " (" + row.reasons.join("; ") + ')');
        for (qsizetype index = 0; const auto& [metric, value] : row.measurements) {
            const std::size_t samples = row.measurements.samples().value(index++).size();
            lines << (start + ' ' + metric.name + '=' + QString::number(value, 'g', 10) + ' ' + metric.unit + ' ' +
                      nameOf(metric.direction) + (samples > 0 ? " x" + QString::number(samples) : ""))
                         .simplified();
        }
    }
    return lines;
}

QStringList linesOf(const QByteArray& bytes, const QString& path = "results") {
    QStringList lines;
    for (const ResultRun& run : fileOf(bytes, path).runs)
        lines << linesOf(run.build);
    return lines;
}

QString refusalOf(const QByteArray& bytes, const QString& path = "results") {
    return errorOf([&] { readResultFile({bytes, path}); });
}

void expectRoundTrip(const Build& build) {
    const Json report = reportOf(build);
    const Build again = readNightlyReport(Json::parse(report.dump())).build;
    EXPECT_EQ(reportOf(again), report);
    EXPECT_EQ(linesOf(again), linesOf(build));
    ASSERT_EQ(again.results.size(), build.results.size());
    for (qsizetype row = 0; row < build.results.size(); ++row) {
        EXPECT_EQ(again.results[row].measurements.metrics(), build.results[row].measurements.metrics());
        EXPECT_EQ(again.results[row].kind, RowKind::Cell);
    }
}

QByteArray resultSample(const QString& name) {
    return readFile(NIGHTJAR_FIXTURES "/results/" + name);
}

QStringList resultSampleNames() {
    return QDir(NIGHTJAR_FIXTURES "/results").entryList(QDir::Files);
}

QStringList sampleLines(const QString& name) {
    return linesOf(resultSample(name), name);
}

ResultRun sampleRun(const QString& name, std::size_t index = 0) {
    return fileOf(resultSample(name), name).runs.at(index);
}

/// All that is kept of a file.
std::string storedText(const ResultFile& file) {
    std::string text;
    for (const ResultRun& run : file.runs)
        text += reportOf(run.build).dump() + (run.machine + (run.time ? isoText(*run.time) : "")).toStdString();
    return text;
}

} // namespace

TEST(ResultFiles, CustomJsonTakesDirectionsFromUnitsAndRepeatsAsSamples) {
    EXPECT_THAT(linesOf(resultSample("custom.json")),
                ElementsAre("gemm: record time=2 ms lower x2", "copy: record throughput=900 GB/s higher",
                            "hash: record time=nan ns lower", "lost: skip (the file gives no value)"));
    EXPECT_EQ(fileOf(resultSample("custom.json")).runs.at(0).build.properties, (Properties{{"cuda", "13.0"}}));
    EXPECT_THAT(refusalOf("[{\"name\": \"a\", \"value\": 1},\n{\"name\": \"b\", \"value\": \"fast\"}]"),
                Says("line 2, column 1: value: expected a number"));
}

TEST(ResultFiles, AHistoryGivesARunForEachEntryAndItsUnitsBeatItsTool) {
    EXPECT_THAT(linesOf(resultSample("data.js")),
                ElementsAre("sort: record value=3 widgets lower", "Serving::ttft: record time=20 ms lower",
                            "Serving::gsm8k: record value=0.9 score higher",
                            "Serving::gpu_count: record count=8 none"));
    const ResultRun run = fileOf(resultSample("data.js")).runs.at(1);
    EXPECT_EQ(run.time, parseTimestamp("2026-05-03T09:20:00Z"));
    EXPECT_EQ(run.build.commit.url(), "https://example.org/team/kernels/commit/bbbbbbb2");
    EXPECT_EQ(run.build.commit.time, parseTimestamp("2026-05-02T10:00:00Z"));
    EXPECT_EQ(run.build.properties, (Properties{{"gpu", "MI300X"}}));
}

TEST(ResultFiles, AReportGivesBackItsBuild) {
    Build build = fileOf(resultSample("data.js")).runs.at(1).build;
    build.results << fileOf(resultSample("custom.json")).runs.at(0).build.results;
    build.lane = "a100";
    build.generatedAt = now();
    Measurements& measurements = build.results.first().measurements;
    measurements.add(guessMetric("batch_size"), 4);
    measurements.add(intern({"duration_sec", "", Direction::None, Role::Unknown, "", "v2"}), -HUGE_VAL, {1, HUGE_VAL});
    expectRoundTrip(build);
    const Build again = readNightlyReport(reportOf(build)).build;
    EXPECT_EQ(std::tie(again.lane, again.generatedAt, again.properties, again.commit.time),
              std::tie(build.lane, build.generatedAt, build.properties, build.commit.time));
    EXPECT_EQ(again.commit.url(), build.commit.url());
    EXPECT_FALSE(mayBeResultFile(QByteArray::fromStdString(reportOf(build).dump()), "report.json"));
}

TEST(ResultFiles, AFormatThatWasAskedForSaysWhatItExpected) {
    EXPECT_THAT(errorOf([] { readResultFile({"text", "a", "custom-json"}); }), Says("expected a list such as"));
    EXPECT_THAT(errorOf([] { readResultFile({"text", "a", "yaml"}); }), Says("there are "));
    EXPECT_FALSE(mayBeResultFile(resultSample("nccl.log"), "README.md"));
    EXPECT_FALSE(readResultFile({R"({"name": "a package", "version": "1"})", "package.json"}));
}

TEST(ResultFiles, GoogleBenchmarkUsesAggregatesOnlyWithoutRepetitions) {
    EXPECT_THAT(sampleLines("google.json"),
                ElementsAre("gemm/m=64: record real_time=12 µs lower x2", "gemm/m=64: record cpu_time=2 µs lower x2",
                            "copy/manual_time: record real_time=5 ms lower",
                            "copy/manual_time: record bytes_per_second=2000 B/s higher",
                            "reduce_mean/manual_time: record real_time=7 ns lower", "broken: fail (no device)",
                            "fp8: skip (needs sm_89)"));
    const ResultRun run = sampleRun("google.json");
    EXPECT_EQ(run.time, parseTimestamp("2026-05-01T08:00:00Z"));
    EXPECT_EQ(run.machine, "lab-h100");
    EXPECT_EQ(run.build.commit.id, "abc1234");
    EXPECT_EQ(run.build.properties, (Properties{{"cuda", "13.0"}}));
}

TEST(ResultFiles, NvbenchNamesTheDevicesThatRanAndTellsErrorsFromSkips) {
    EXPECT_THAT(sampleLines("nvbench.json"),
                ElementsAre("scan/N=1024/P=0.3: record gpu_time=0.002 s lower", "scan/N=1: skip (too small)",
                            "scan/N=9: fail (Unexpected error: bad_alloc)"));
    EXPECT_EQ(sampleRun("nvbench.json").machine, "H100");
    EXPECT_EQ(sampleRun("nvbench.json").build.commit.id, "");
    EXPECT_THAT(sampleLines("nvbench-legacy.json"), ElementsAre("copy/device=V100/T=F32: record gpu_time=0.25 s lower",
                                                                "copy/device=P100: record item_rate=8 items/s higher"));
}

TEST(ResultFiles, PytestBenchmarkSpellsOutParametersAndPassesOverAContainersName) {
    EXPECT_THAT(sampleLines("pytest.json"),
                ElementsAre("bench.py::test_gemm/size=1024/dtype=fp16: record time=0.002 s lower x3",
                            "bench.py::test_gemm/size=1024/dtype=fp16: record tflops=400 TFLOP/s higher",
                            "bench.py::test_gemm[large]: record time=0.5 s lower"));
    EXPECT_EQ(sampleRun("pytest.json").machine, "EPYC 9654");
    EXPECT_EQ(sampleRun("pytest.json").build.commit.id, "");
}

TEST(ResultFiles, AsvVariesItsLastParameterFastest) {
    const auto sibling = [](const QString& path) -> QByteArray {
        return path == "../benchmarks.json" ? R"({"Gemm.time_run": {"param_names": ["n", "kind"]}, "version": 2})" : "";
    };
    const ResultRun run =
        readResultFile({resultSample("asv.json"), "a.json", {}, {}, sibling}).value_or(ResultFile()).runs.at(0);
    EXPECT_THAT(linesOf(run.build), ElementsAre("Gemm.time_run/n=8/kind=a: record time=1 s lower x3",
                                                "Gemm.time_run/n=8/kind=b: fail (the benchmark failed)",
                                                "Gemm.time_run/n=16/kind=a: skip (the benchmark was skipped)",
                                                "Gemm.time_run/n=16/kind=b: record time=4 s lower",
                                                "Gemm.peakmem_run: record memory=2048 B lower",
                                                "Gemm.track_gone/param1=1: fail (the benchmark failed)"));
    EXPECT_EQ(run.build.results.first().metric("time").method, "v1");
    EXPECT_GT(run.time, run.build.commit.time);
    EXPECT_THAT(run.machine, Says("lab py3.12 numpy2.1"));
}

TEST(ResultFiles, HyperfineFailsACommandThatExitedBadly) {
    EXPECT_THAT(sampleLines("hyperfine.json"),
                ElementsAre("HF_TOKEN=[hidden] make -j {jobs}/jobs=4: record time=2 s lower x3",
                            "false: fail (a run exited with 1; a run was ended by a signal)"));
}

TEST(ResultFiles, AToolsOtherLayoutsGiveTheSameCells) {
    EXPECT_THAT(sampleLines("hyperfine-2.json"), ElementsAre("make -j {jobs}/jobs=4: record time=2 s lower x2",
                                                             "make -j {jobs}/jobs=4: record peak_memory=4096 B lower",
                                                             "false: fail (a run exited with 1)"));
    EXPECT_THAT(sampleLines("rccl.json"),
                ElementsAre("all_reduce/ranks=16/nodes=2: fail (values were out of bounds)",
                            "all_reduce/ranks=16/nodes=2/type=float/redop=sum/size=2000000: pass time=10 µs lower",
                            Says("busbw=375 GB/s"), Says("algbw=200 GB/s"), Says("size=8: fail (wrong elements: 2)")));
    EXPECT_THAT(sampleLines("llama.csv"),
                ElementsAre("tiny-Q4/backend=CUDA/flash_attn=1/pp=512: record tokens_per_sec=5000.5 tok/s higher"));
}

TEST(ResultFiles, ATableMayHaveARowOfUnitsAndTotals) {
    EXPECT_THAT(linesOf("name,dtype,forward\n,,(ms)\ngemm,bf16,1\nsum,bf16,2\nTotal,,3\n"),
                ElementsAre("gemm/dtype=bf16: record forward=1 ms lower", "sum/dtype=bf16: record forward=2 ms lower"));
}

TEST(ResultFiles, ServingResultsWithFailedRequestsHaveNoTimings) {
    const QString sglang = "m/backend=sglang/tp=2/input=512/output=8: record ";
    const QString vllm = "m/backend=vllm/input_about=1024/output_about=128/prompts=10/";
    EXPECT_THAT(sampleLines("serving.jsonl"),
                ElementsAre(sglang + "request_throughput=3 req/s higher",
                            sglang + "total_token_throughput=70 tok/s higher", sglang + "mean_e2el_ms=12 ms lower",
                            vllm + "concurrency=4: record request_throughput=2 req/s higher",
                            vllm + "concurrency=4: record p99_ttft_ms=30 ms lower",
                            vllm + "rate=2.5: fail (1 of 10 requests failed)"));
    EXPECT_EQ(sampleRun("serving.jsonl").build.properties, (Properties{{"sglang", "0.5.5"}}));
    EXPECT_EQ(sampleRun("serving.jsonl", 1).build.results.size(), 2);
}

TEST(ResultFiles, LlamaBenchIsReadFromBetweenItsLogLines) {
    EXPECT_THAT(
        sampleLines("llama.log"),
        ElementsAre("tiny-Q4/backend=CUDA/flash_attn=1/n_threads=8/pp=512: record tokens_per_sec=5000 tok/s higher x2",
                    "tiny-Q4/backend=CUDA/flash_attn=1/n_threads=16/tg=128: record tokens_per_sec=150 tok/s higher"));
    EXPECT_EQ(sampleRun("llama.log").build.results.size(), 2);
    EXPECT_EQ(sampleRun("llama.log").machine, "RTX 4090");
}

TEST(ResultFiles, PytorchRecordsOfOneJobAreOneRun) {
    const ResultRun run = sampleRun("pytorch.jsonl");
    EXPECT_THAT(linesOf(run.build),
                ElementsAre("compile::bert/dtype=bf16/device=cuda/input_len=32: record peak_memory(MB)=20 MB lower x3",
                            "compile::t5: fail (fail_accuracy)"));
    EXPECT_EQ(run.build.commit.url(), "https://github.com/team/models/commit/abc1234");
}

TEST(ResultFiles, InductorsRowOfZerosIsAFailureOfTheSameCell) {
    EXPECT_THAT(linesOf(resultSample("inductor.csv"), "timm_training_2026-05-01.csv"),
                ElementsAre("timm_training::bert/dev=cuda: record batch_size=16 none x2",
                            "timm_training::bert/dev=cuda: record speedup=1.5 x higher x2",
                            "timm_training::bert/dev=cuda: record abs_latency=21 ms lower x2",
                            "timm_training::bert/dev=cuda: record graph_breaks=0 lower x2",
                            "timm_training::t5/dev=cuda: fail (the model did not run)"));
    EXPECT_THAT(
        linesOf("dev,name,batch_size,accuracy\ncuda,a,1,pass_due_to_skip\ncuda,b,0,fail_to_run\n"),
        ElementsAre("accuracy::a/dev=cuda: skip (pass_due_to_skip)", "accuracy::b/dev=cuda: fail (fail_to_run)"));
}

TEST(ResultFiles, NcclTablesAreReadByTheirHeaders) {
    const QString whole = "all_reduce/ranks=2/nodes=2";
    const QString small = whole + "/type=float/redop=sum/size=8: pass ";
    EXPECT_THAT(sampleLines("nccl.log"),
                ElementsAre(whole + ": fail (values were out of bounds)", small + "time=20 µs lower",
                            Says("busbw=0.000600"), small + "algbw=0.0004 GB/s higher",
                            small + "in_place_time=10 µs lower", Says("in_place_busbw=0.00120"),
                            small + "in_place_algbw=0.0008 GB/s higher",
                            whole + "/type=float/redop=sum/size=1000000000: fail (wrong elements: 3)"));
    EXPECT_EQ(sampleRun("nccl.log").build.properties, (Properties{{"gpu", "NVIDIA H100"}, {"nccl", "2.28.7"}}));
    EXPECT_THAT(
        sampleLines("broadcast-old.log"),
        ElementsAre(Says("broadcast/ranks=1: fail (values were out of bounds; the output ends before its footer"),
                    "broadcast/ranks=1/type=float/root=0/size=4000000: record in_place_time=1000 µs lower",
                    Says("in_place_busbw=4 GB/s"), Says("in_place_algbw=4 GB/s"), Says("size=8000000: fail")));
    EXPECT_THAT(sampleLines("nccl.json"),
                ElementsAre("all_gather/ranks=8: record",
                            "all_gather/ranks=8/type=half/size=2000000: record in_place_time=10 µs lower",
                            Says("in_place_busbw=175 GB/s"), Says("in_place_algbw=200 GB/s")));
}

TEST(ResultFiles, JUnitGivesVerdictsAndItsTimesOnlyDescribe) {
    const ResultRun run = sampleRun("junit.xml");
    EXPECT_THAT(linesOf(run.build),
                ElementsAre("Gemm::Works: pass latency_ms=1.5 ms lower", "Gemm::Works: pass test_time=0.004 s none",
                            "Gemm::Fails: fail (assert 1 == 2)", "Gemm::DISABLED_Old: skip", "test_fp8: skip (no fp8)",
                            "inner::crashes: fail (segfault)"));
    EXPECT_THAT(
        linesOf(
            R"x(<testsuite><testcase name="a"><failure message="no A in environ({'B': 'c'})"/></testcase></testsuite>)x"),
        ElementsAre("a: fail (no A in)"));
    EXPECT_TRUE(run.build.results.first().metric("test_time").describesRun());
    EXPECT_EQ(run.time, parseTimestamp("2026-05-01T08:00:00Z"));
    EXPECT_EQ(run.machine, "");
    EXPECT_EQ(run.build.properties, (Properties{{"cuda", "13.0"}}));
}

TEST(ResultFiles, TablesAreLongOrWide) {
    EXPECT_THAT(sampleLines("long.csv"),
                ElementsAre("gemm/size=1024: record latency=1.5 ms lower",
                            "gemm/size=1024: record bandwidth=900 GB/s higher", "copy/size=8: fail (value: OOM)",
                            "gemm/size=1024: record latency=1250.5 µs lower"));
    EXPECT_EQ(sampleRun("long.csv", 1).build.commit.id, "bbbbbbb2");
    EXPECT_THAT(linesOf(sampleRun("wide.csv").build),
                ElementsAre("attention/batch_size=8/dtype=bf16: pass latency=2 ms lower x2",
                            Says("tokens_per_sec=2000"), "attention/batch_size=16/dtype=bf16: fail (crashed)"));
    EXPECT_EQ(sampleRun("wide.csv", 1).machine, "A100");
    EXPECT_EQ(sampleRun("wide.csv", 1).build.properties, (Properties{{"gpu", "A100"}, {"cuda", "13.10"}}));
}

TEST(ResultFiles, RowsWithTimesOfTheirOwnAreOneRunUntilACellComesAgain) {
    const ResultFile file = fileOf("time,name,value\n2026-05-01 10:00,a,1\n2026-05-01 10:05,b,2\n"
                                   "2026-05-01 11:00,a,3\n2026-05-02 10:00,b,4\n");
    ASSERT_EQ(file.runs.size(), 3);
    EXPECT_EQ(file.runs[0].build.results.size(), 2);
}

TEST(ResultFiles, ATableGivesTheSameHoweverItWasSaved) {
    const std::string clean = storedText(fileOf(resultSample("long.csv"), "a.csv"));
    const QStringList dates{"yyyy-MM-dd",   "dd.MM.yyyy",         "M/d/yy", "dd/MM/yyyy", "d MMM yyyy",
                            "MMMM d, yyyy", "yyyy/M/d '12:00 AM'"};
    std::mt19937 random(16);
    const auto oneOf = [&](const QStringList& choices) {
        return choices[static_cast<qsizetype>(random() % choices.size())];
    };
    for (int round = 0; round < 150; ++round) {
        const QString separator = oneOf({",", ";", "\t", ", "});
        const QString lineEnd = oneOf({"\n", "\r\n", "\r", "\n\n"});
        const QString date = oneOf(dates);
        const QString large = oneOf({"1250.5", "1,250.5", "1250,5", "1.250,5", "1 250,5", "1.2505E+03"});
        QString text =
            oneOf({"", "\uFEFF"}) + oneOf({"", "Nightly results" + lineEnd, "Results" + separator.repeated(6) + lineEnd,
                                           "Made, by hand" + lineEnd});
        for (const QString& line : QString(resultSample("long.csv")).trimmed().split('\n')) {
            QStringList fields = (line.startsWith("date") && round % 2 == 0 ? line.toUpper() : line).split(',');
            for (QString& field : fields) {
                if (const QDate day = QDate::fromString(field, Qt::ISODate); day.isValid())
                    field = QLocale::c().toString(day, date);
                field = field == "1250.5" ? large : large.endsWith(",5") ? field.replace("1.5", "1,5") : field;
                if (field.contains(',') || random() % 4 == 0)
                    field = '"' + field + '"';
            }
            text += fields.join(separator) + lineEnd + oneOf({"", separator.repeated(6) + lineEnd});
        }
        EXPECT_EQ(storedText(fileOf(text.toUtf8(), "a.csv")), clean) << text.toStdString();
    }
}

TEST(ResultFiles, AnAmbiguousTableSaysWhyAndIsReadOnceItsColumnsAreAssigned) {
    EXPECT_THAT(refusalOf("name,value\na,\"1,234\"\n"), Says("line 2: value '1,234' may have a decimal comma"));
    EXPECT_THAT(refusalOf("date,name,value\n01/02/2026,a,1\n"),
                Says("line 2: date '01/02/2026' may have the day or the month first"));
    EXPECT_THAT(refusalOf("name,value\na,1\n\nb,1,5\n"), Says("line 4 has 3 fields"));
    EXPECT_THAT(refusalOf("name,value\na,1\nb,fast\n"), Says("line 3: value 'fast' is not a number"));
    EXPECT_THAT(refusalOf("name,value\na,1\n\"b,2\nc,3\n"), Says("line 3: a quote is never closed"));

    ResultInput input{"V,Ours\n4096.000000,0.5\n", "softmax.csv"};
    try {
        readResultFile(input);
        ADD_FAILURE() << "it was read";
    } catch (const AmbiguousColumns& ambiguous) {
        EXPECT_THAT(ambiguous.message(), Says("'V' is a parameter or a result"));
        EXPECT_THAT(ambiguous.firstRows, ElementsAre(QStringList{"4096.000000", "0.5"}));
        input.columns = ambiguous.suggestion;
    }
    input.columns.at(1).unit = "ms";
    EXPECT_THAT(linesOf(readResultFile(input).value_or(ResultFile()).runs.at(0).build),
                ElementsAre("softmax/v=4096: record ours=0.5 ms lower"));
}

TEST(ResultFiles, LimitsHoldForEveryKindOfFile) {
    EXPECT_THAT(refusalOf("<testsuites>" + QByteArray("<testsuite>").repeated(100)), Says("nested more than 64"));
    EXPECT_THAT(refusalOf("<!DOCTYPE a [<!ENTITY b 'c'>]><testsuites/>"), Says("declares entities"));
    EXPECT_THAT(refusalOf(resultSample("junit.xml").chopped(40)), Says("cut short"));
    EXPECT_THAT(refusalOf(R"({"num_cpus": )" + QByteArray(100, '[')), Says("nested more than 64"));
    EXPECT_THAT(refusalOf(QByteArray("a,").repeated(5000), "a.csv"), Says("more columns than the limit"));
    EXPECT_THAT(refusalOf("name,value\n" + QByteArray(5000, 'x') + ",1\n"), Says("longer than the limit"));
}

TEST(ResultFiles, EverySampleIsStoredWholeAndWithoutItsSecrets) {
    QStringList formats;
    for (const QString& name : resultSampleNames()) {
        SCOPED_TRACE(name.toStdString());
        const ResultFile file = fileOf(resultSample(name), name);
        formats << file.format;
        EXPECT_EQ(fileOf(resultSample(name)).format, file.format);
        EXPECT_THAT(storedText(file), testing::Not(testing::HasSubstr("hunter2")));
        const QByteArray fromWindows = "\xEF\xBB\xBF" + resultSample(name).replace("\n", "\r\n");
        EXPECT_EQ(storedText(readResultFile({fromWindows, name, file.format}).value_or(ResultFile())),
                  storedText(file));
        for (const ResultRun& run : file.runs)
            expectRoundTrip(run.build);
    }
    formats.removeDuplicates();
    EXPECT_THAT(formats, testing::UnorderedElementsAreArray(resultFormatNames()));
}

TEST(ResultFiles, ADamagedFileIsRefusedOrCanBeStored) {
    static const QRegularExpression word(R"("[^"\n]*"|[\w.]+)");
    const QStringList junk{"", "null", "-1", "1e300", "NaN", "\"\"", "\" \"", "[1]", "{}", "true", "\n", "<a>", ","};
    std::mt19937 random(16);
    for (const QString& name : resultSampleNames()) {
        const QString clean = resultSample(name);
        std::vector<QRegularExpressionMatch> words;
        for (const auto& match : word.globalMatch(clean))
            words.push_back(match);
        int refusals = 0;
        for (int round = 0; round < 120; ++round) {
            const auto& place = words.at(random() % words.size());
            const QString damaged = round % 10 == 0
                                        ? clean.left(place.capturedStart())
                                        : QString(clean).replace(place.capturedStart(), place.capturedLength(),
                                                                 junk[static_cast<qsizetype>(random() % junk.size())]);
            SCOPED_TRACE(damaged.toStdString());
            std::optional<ResultFile> file;
            errorOf([&] { file = readResultFile({damaged.toUtf8(), name}); });
            refusals += file ? 0 : 1;
            for (const ResultRun& run : file.value_or(ResultFile()).runs)
                expectRoundTrip(run.build);
        }
        EXPECT_GT(refusals, 0) << name.toStdString();
        EXPECT_LT(refusals, 120) << name.toStdString();
    }
}

TEST(ResultFiles, ATestThatPytestListsTwiceWasRunAgain) {
    EXPECT_THAT(
        linesOf(R"(<testsuite name="pytest"><testcase name="a"/><testcase name="a"/><testcase name="b"/></testsuite>)"),
        ElementsAre("pytest::a: pass (passed only when it was run again)", "pytest::b: pass"));
}

TEST(ResultFiles, RemarksInATableAreNoParameters) {
    EXPECT_THAT(linesOf("name,Run by,Correct?,latency_ms\ngemm,night shift,yes,1\nsum,day shift,No,2\n"),
                ElementsAre("gemm: pass latency_ms=1 ms lower", "sum: fail (correct? No)"));
    QByteArray history = "date,name,weather,latency_ms\n";
    for (int day = 1; day < 7; ++day)
        history += "2026-05-0" + QByteArray::number(day) + (day % 2 == 0 ? ",gemm,rain,1\n" : ",gemm,sun,1\n");
    EXPECT_THAT(refusalOf(history), Says("'weather' changes from run to run"));
}

} // namespace nightjar::test

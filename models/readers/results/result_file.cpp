#include "models/readers/results/result_file.h"

#include "models/readers/json/json.h"
#include "models/readers/json/json_parser.h"
#include "models/readers/limits.h"
#include "models/readers/results/formats.h"

#include <QBuffer>
#include <QRegularExpression>
#include <QStringDecoder>

#include <algorithm>

namespace nightjar {
namespace {

struct ResultFormat {
    QString name;
    const char* expected;
    QRegularExpression beginning; ///< found near the start of such a file, even of a damaged one
    const JsonFormat* json = nullptr;
    const TextFormat* text = nullptr;
};

/// The first that recognises a file reads it.
const std::vector<ResultFormat>& resultFormats() {
    constexpr const char* ncclExpected = "the table that nccl-tests or rccl-tests prints, or its JSON";
    constexpr const char* llamaExpected = R"(the output of -o json, jsonl or csv, with "n_prompt" and "avg_ts")";
    using Marks = QRegularExpression;
    const auto jsonWith = [](const QString& keys) {
        return Marks(QString(R"re(^\s*[\[{](?s:.*?)"(?:%1)"\s*:)re").arg(keys));
    };
    static const std::vector<ResultFormat> all{
        {"github-action-benchmark", R"("window.BENCHMARK_DATA = " and an object with "entries")",
         Marks(R"re(^\s*(window\.BENCHMARK_DATA\s*=|\{\s*"(lastUpdate|repoUrl)"|\{\s*"entries"\s*:\s*\{))re"),
         &actionHistoryFormat},
        {"google-benchmark", R"(an object with "context" and "benchmarks")",
         jsonWith("num_cpus|real_time|cpu_time|context"), &googleBenchmarkFormat},
        {"nvbench", R"(an object with "devices" and "benchmarks")",
         jsonWith("nvbench|sm_version|min_samples|axes|states"), &nvbenchFormat},
        {"pytest-benchmark", R"(an object with "machine_info" and "benchmarks")", jsonWith("machine_info|fullname"),
         &pytestBenchmarkFormat},
        {"asv", R"(an object with "commit_hash", "params" and "results")",
         jsonWith(R"(commit_hash|benchmark_version|[\w.]{0,200}\.(time|timeraw|mem|peakmem|track)_\w+)"), &asvFormat},
        {"hyperfine", R"(an object whose "results" have a "command" and its times)",
         jsonWith(R"(results"\s*:\s*\[\s*\{[^{]*"command)"), &hyperfineFormat},
        {"serving", R"(what vLLM or SGLang saves, with "completed" and "request_throughput")",
         jsonWith("request_rate|request_throughput|num_prompts|completed"), &servingFormat},
        {"llama-bench", llamaExpected, Marks(R"re("(build_commit|avg_ts)"\s*:)re"), &llamaBenchFormat},
        {"pytorch", R"(records with "benchmark", "model" and "metric")", jsonWith("benchmark|benchmark_values"),
         &pytorchFormat},
        {"nccl-tests", ncclExpected, jsonWith(R"([nr]ccl_version|start_time"[^{]*"args|out_of_place)"),
         &ncclJsonFormat},
        {"nccl-tests", ncclExpected, jsonWith("inPlace|busBw"), &rcclRecordsFormat},
        {"custom-json", R"(a list such as [{"name": "gemm", "unit": "ms", "value": 1.5}])",
         Marks(R"re(^\s*\[?\s*\{(?=[^{]*"(name|extra)"\s*:)(?=[^{]*"(value|extra)"\s*:))re"), &customJsonFormat},
        {"junit", "XML whose root is <testsuites> or <testsuite>", Marks(R"(^\s*(?=<)(?s:.*?)<testsuites?[\s>/])"),
         nullptr, &junitFormat},
        {"nccl-tests", ncclExpected,
         Marks(R"(# +nThreads?:? +\d|NCCL INFO|[NR]CCL version|# Collective test|algbw +busbw)"), nullptr,
         &ncclTextFormat},
        {"llama-bench", llamaExpected, Marks("^\"?build_commit\\b", Marks::MultilineOption), nullptr,
         &llamaBenchTableFormat},
        {"inductor", "a table whose header begins dev,name,batch_size", Marks(R"((?i)dev\W+name\W+batch.size)"),
         nullptr, &inductorFormat},
        {"csv", "a header, such as name,value,unit, and rows below it",
         Marks(
             R"re((?im)\A(?!\s*[\[{<])(?s:.*?)(^|[,;\t|]) *"?(name|benchmark|test|kernel|metric|value)"? *[,;\t|])re"),
         nullptr, &anyTableFormat},
    };
    return all;
}

QString decodedText(QByteArrayView bytes) {
    return QStringDecoder(QStringConverter::encodingForData(bytes).value_or(QStringConverter::Utf8)).decode(bytes);
}

QString headOf(QByteArrayView bytes) {
    constexpr qsizetype headBytes = 1 << 14;
    return decodedText(bytes.first(std::min(bytes.size(), headBytes)));
}

/// False if none of the first records is of this format.
bool readJsonRecords(const JsonFormat& format, QByteArray text, Reading& reading) {
    // PyTorch's files may begin with records that hold no result.
    constexpr int mostRecordsTried = 16;
    if (format.unwrap != nullptr)
        format.unwrap(text);
    QBuffer buffer(&text);
    buffer.open(QIODevice::ReadOnly);
    JsonSplitter splitter(buffer, std::min<qint64>(text.size(), 1 << 18));
    JsonRecords records;
    bool isRecognised = false;
    while (const auto piece = splitter.next()) {
        records.starts.push_back(piece->start);
        records.values.push_back(parseJson(*piece));
        isRecognised = isRecognised || format.recognises(records.values.back());
        if (!isRecognised && records.values.size() == mostRecordsTried)
            break;
    }
    if (isRecognised)
        format.read(records, reading);
    return isRecognised;
}

std::optional<ResultFile> readAs(const ResultFormat& format, const QByteArray& text, const ResultInput& input) {
    Reading reading(input);
    if (!(format.json != nullptr ? readJsonRecords(*format.json, text, reading) : format.text->read(text, reading)))
        return std::nullopt;
    ResultFile file = std::move(reading).finish(format.name);
    if (file.runs.empty())
        throw InputError("it is of the format " + format.name + ", but holds no result");
    return file;
}

std::optional<ResultFile> readAsNamed(const QByteArray& text, const ResultInput& input) {
    QString expected;
    // A tool that writes both text and JSON has several rows under one name.
    for (const ResultFormat& format : resultFormats()) {
        if (format.name.compare(input.format.trimmed(), Qt::CaseInsensitive) != 0)
            continue;
        expected = format.expected;
        static const QRegularExpression opensJson(R"(^\s*[\[{])");
        const QString head = headOf(text);
        if (format.json != nullptr && !opensJson.match(head).hasMatch() && !format.beginning.match(head).hasMatch())
            continue;
        if (auto file = readAs(format, text, input))
            return file;
    }
    if (expected.isEmpty())
        throw InputError("there is no format '" + input.format + "'; there are " + resultFormatNames().join(", "));
    throw InputError("not of the format " + input.format + ": expected " + expected);
}

} // namespace

void JsonRecords::forEach(const std::function<void(const Json&)>& read) const {
    for (std::size_t index = 0; index < values.size(); ++index) {
        try {
            read(values[index]);
        } catch (const InputError& error) {
            if (values.size() == 1)
                throw;
            throw InputError("the record at " + starts[index].text() + ": " + error.message());
        }
    }
}

bool mayBeResultFile(QByteArrayView head, const QString& path) {
    static const QRegularExpression ownReport(
        R"re(^\s*[\[{](?s:.*?)("generated_at"\s*:\s*"[^"]*",\s*"(build|summary|entries)"|"entries"\s*:\s*\[|_logprob_parity"|"nightjar_kernel_check"))re");
    // A log may hold any amount of other text before its table.
    static const QRegularExpression textFile(R"(\.(csv|tsv|log|out|txt)(\.\w{2,3})?$)",
                                             QRegularExpression::CaseInsensitiveOption);
    // Notes and scripts quote results, and hold none.
    static const QRegularExpression prose(R"(\.(md|rst|html?|py|sh|ipynb|ya?ml)$)",
                                          QRegularExpression::CaseInsensitiveOption);
    const QString text = headOf(head);
    const auto begins = [&](const ResultFormat& format) { return format.beginning.match(text).hasMatch(); };
    return !ownReport.match(text).hasMatch() && !prose.match(path).hasMatch() &&
           (textFile.match(path).hasMatch() || std::ranges::any_of(resultFormats(), begins));
}

std::optional<ResultFile> readResultFile(const ResultInput& input) {
    if (input.bytes.size() > limits::documentBytes)
        throw InputError("a result file is larger than the limit of 256 MiB");
    const QByteArray text =
        QStringConverter::encodingForData(input.bytes) ? decodedText(input.bytes).toUtf8() : input.bytes;
    if (!input.format.isEmpty())
        return readAsNamed(text, input);
    const QString head = headOf(text);
    for (const ResultFormat& format : resultFormats()) {
        if (format.json != nullptr && !format.beginning.match(head).hasMatch())
            continue;
        if (auto file = readAs(format, text, input))
            return file;
    }
    return std::nullopt;
}

QStringList resultFormatNames() {
    QStringList names;
    for (const ResultFormat& format : resultFormats())
        names << format.name;
    names.removeDuplicates();
    return names;
}

} // namespace nightjar

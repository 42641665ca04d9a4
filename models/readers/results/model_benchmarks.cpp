// Benchmarks of whole models: vLLM's and SGLang's serving, llama-bench, PyTorch's records and TorchInductor's table.

#include "models/core/secrets.h"
#include "models/core/wording.h"
#include "models/readers/json/json_field.h"
#include "models/readers/results/csv_table.h"
#include "models/readers/results/formats.h"

#include <QRegularExpression>
#include <QSet>

#include <algorithm>

namespace nightjar {
namespace {

QString firstText(const Json& object, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        if (QString text = textAt(object, {key}); !text.isEmpty())
            return text;
    }
    return {};
}

// Serving

/// vLLM does not record the lengths that were asked for, yet they tell workloads apart. Their means vary a little
/// from run to run, so prompts are rounded to half an octave. Answers end where the model ends them, and get a whole
/// one.
QString servingLengths(const Json& record) {
    const QString dataset = textAt(record, {"dataset_name"});
    const bool areUsed = dataset.isEmpty() || dataset.contains("random") || dataset == "image";
    const QString input = firstText(record, {"random_input_len", "input_len", "isl"});
    if (areUsed && !input.isEmpty())
        return parameterText("input", input) +
               parameterText("output", firstText(record, {"random_output_len", "output_len", "osl"}));
    const JsonField root(record);
    const double requests = root["completed"].number().value_or(0);
    const double in = root["total_input_tokens"].number().value_or(0);
    const double out = root["total_output_tokens"].number().value_or(0);
    if (requests <= 0 || in <= 0 || out <= 0)
        return {};
    const auto rounded = [&](double tokens, double steps) {
        return exactText(std::round(std::exp2(std::round(std::log2(tokens / requests) * steps) / steps)));
    };
    return parameterText("input_about", rounded(in, 2)) + parameterText("output_about", rounded(out, 1));
}

QString servingCellName(const Json& record, const Json& server) {
    const auto unlessUsual = [](const char* key, const QString& value, const char* usual) {
        return value == QLatin1String(usual) ? QString() : parameterText(key, value);
    };
    const QString model = firstText(record, {"model_id", "model"}) + firstText(server, {"model_path"});
    const QString parallel = firstText(record, {"tensor_parallel_size", "tp"}) + firstText(server, {"tp_size"});
    return (model.isEmpty() ? QString("serving") : model) +
           parameterText("backend", firstText(record, {"backend", "endpoint_type"})) +
           parameterText("label", firstText(record, {"label", "tag"})) + unlessUsual("tp", parallel, "1") +
           unlessUsual("dataset", textAt(record, {"dataset_name"}), "random") + servingLengths(record) +
           parameterText("prompts", textAt(record, {"num_prompts"})) +
           unlessUsual("rate", textAt(record, {"request_rate"}).toLower().replace("infinity", "inf"), "inf") +
           unlessUsual("burstiness", textAt(record, {"burstiness"}), "1") +
           parameterText("concurrency", textAt(record, {"max_concurrency"}));
}

/// Null for what is no result.
const Metric* servingMetric(QString key) {
    static const QRegularExpression latency(R"(^(mean|median|p[\d.]+)_(ttft|tpot|itl|e2el)_ms$)");
    key.remove(':').replace("e2e_latency", "e2el").replace("total_throughput", "total_token_throughput");
    if (const auto match = latency.match(key); match.hasMatch()) {
        const QString what = match.captured(2) == "e2el" ? "end-to-end latency" : match.captured(2).toUpper();
        return &timingMetric(key, "ms", match.captured(1) + ' ' + what);
    }
    if (key == "request_throughput" || key == "request_goodput")
        return &rateMetric(key, "req/s");
    if (key == "input_throughput" || key == "output_throughput" || key == "total_token_throughput")
        return &rateMetric(key, "tok/s");
    return key == "accept_length" ? &declaredMetric(key, "tokens", Direction::Higher, Role::Quality) : nullptr;
}

void judgeRequests(const JsonField& root, CellBuilder& cell) {
    const auto completed = root["completed"].count();
    int failed = std::max(root["failed"].count().value_or(0),
                          completed ? root["num_prompts"].count().value_or(0) - *completed : 0);
    if (const JsonField errors = root["errors"]; errors.isArray()) {
        const auto isError = [](const JsonField& error) { return error.isText() && !error.text().isEmpty(); };
        failed = std::max(failed, static_cast<int>(std::ranges::count_if(errors.items(), isError)));
    }
    if (completed == 0)
        cell.judge(Verdict::Fail, "no request was completed");
    else if (failed > 0)
        cell.judge(
            Verdict::Fail,
            QString("%1 of %2 failed").arg(failed).arg(counted(qint64{failed} + completed.value_or(0), "request")));
}

void readServing(const Json& record, Reading& reading) {
    const JsonField root(record);
    root["request_throughput"].required();
    // A server that splits prefill from decoding lists the settings of each part.
    const Json& decoders = memberAt(record, {"server_info", "decode"});
    const Json& server =
        decoders.is_array() && !decoders.empty() ? decoders.front() : memberAt(record, {"server_info"});
    RunOrigin origin = originFromUsersKeys(record);
    noteUsersKey("sglang_version", textAt(server, {"version"}), origin);
    static const QRegularExpression compactDate(R"(^(\d{8})-)");
    const auto time = parseTimestamp(textAt(record, {"date"}).replace(compactDate, "\\1T"));

    const QString name = servingCellName(record, server);
    CellBuilder& cell = reading.runAround(time, origin, name).cell(name);
    judgeRequests(root, cell);
    for (const JsonField& member : root.members()) {
        if (const Metric* metric = servingMetric(member.key()))
            cell.add(*metric, member.anyNumber());
    }
}

// llama-bench

/// The log goes to the same terminal, before, between and after the records.
void blankLogLines(QByteArray& text) {
    static const QRegularExpression ofJson(R"(^\s*([\]{},"]|\[\s*($|[\]{])|[\d.e+-]+\s*($|[,\]])))");
    if (text.trimmed().startsWith('{') && text.count('\n') <= 1)
        return;
    for (auto line = text.begin(); line != text.end();) {
        const auto end = std::find(line, text.end(), '\n');
        if (!ofJson.match(QString::fromLatin1(line, std::min<qsizetype>(end - line, 200))).hasMatch())
            std::fill(line, end, ' ');
        line = end == text.end() ? end : end + 1;
    }
}

/// Truth values are 0 and 1 in some versions.
QString llamaSetting(const Json& value) {
    return value.is_boolean() ? QString(value.get<bool>() ? "1" : "0") : scalarText(value);
}

/// Each version adds settings. So a name holds those that are known and not at a default, and those that the file
/// varies.
QSet<QString> variedLlamaSettings(const std::vector<Json>& records) {
    static const QRegularExpression noSetting(
        "^(build_|model_|avg_|stddev_|samples_)|_info$|^(backends?|test_time|n_prompt|n_gen|n_depth)$");
    QHash<QString, QString> first;
    QSet<QString> varied;
    for (const Json& record : records) {
        for (const auto& member : record.items()) {
            const QString key = QString::fromStdString(member.key());
            const QString value = llamaSetting(member.value());
            if (!first.contains(key))
                first.insert(key, value);
            else if (first.value(key) != value)
                varied << key;
        }
    }
    varied.removeIf([](const QString& key) { return noSetting.match(key).hasMatch(); });
    return varied;
}

QString llamaCellName(const Json& record, const QSet<QString>& varied) {
    static const QHash<QString, QStringList> defaults{
        {"n_batch", {"2048"}},     {"n_ubatch", {"512"}}, {"type_k", {"f16"}},
        {"type_v", {"f16"}},       {"n_cpu_moe", {"0"}},  {"n_gpu_layers", {"99", "999", "-1"}},
        {"split_mode", {"layer"}}, {"main_gpu", {"0"}},   {"flash_attn", {"0", "-1", "auto"}},
        {"no_kv_offload", {"0"}},  {"embeddings", {"0"}}, {"tensor_split", {"0.00", "0"}},
        {"no_op_offload", {"0"}},  {"devices", {"auto"}}, {"tensor_buft_overrides", {"none"}}};
    QStringList settings;
    for (const auto& member : record.items()) {
        const QString key = QString::fromStdString(member.key());
        const QString value = llamaSetting(member.value());
        if (defaults.contains(key) ? !defaults.value(key).contains(value) : varied.contains(key))
            settings << parameterText(key, QString(value).replace('/', ':'));
    }
    settings.sort();
    const auto tokens = [&](const char* name, std::string_view key) {
        return textAt(record, {key}) == "0" ? QString() : parameterText(name, textAt(record, {key}));
    };
    // Two quantisations or fine-tunes may share a type, but hardly a file.
    QString model = textAt(record, {"model_filename"}).replace('\\', '/').section('/', -1).remove(".gguf");
    if (model.isEmpty() || model.startsWith("sha256") || model == "model")
        model = textAt(record, {"model_type"});
    return model + parameterText("backend", firstText(record, {"backends", "backend"})) + settings.join(QString()) +
           tokens("pp", "n_prompt") + tokens("tg", "n_gen") + tokens("depth", "n_depth");
}

void readLlamaBench(const JsonRecords& records, Reading& reading) {
    const QSet<QString> varied = variedLlamaSettings(records.values);
    records.forEach([&](const Json& record) {
        const JsonField root(record);
        const double rate = root["avg_ts"].required().anyNumber().value_or(NAN);
        RunOrigin origin{commitIdIn(textAt(record, {"build_commit"})), textAt(record, {"cpu_info"})};
        for (const char* key : {"gpu_info", "cpu_info"})
            noteUsersKey(key, textAt(record, {key}), origin);
        const QString name = llamaCellName(record, varied);
        std::vector<double> samples;
        const JsonField list = root["samples_ts"];
        for (const JsonField& sample : list.items())
            samples.push_back(sample.anyNumber().value_or(NAN));
        reading.runAround(parseTimestamp(textAt(record, {"test_time"})), origin, name)
            .cell(name)
            .add(rateMetric("tokens_per_sec", "tok/s", "throughput"), rate, std::move(samples));
    });
}

bool readLlamaBenchTable(const QByteArray& text, Reading& reading) {
    const auto table = text.left(1 << 14).contains("avg_ts") ? CsvTable::parse(text) : std::nullopt;
    if (!table || !table->header.contains("avg_ts") || !table->header.contains("n_prompt"))
        return false;
    table->checkRows(reading);
    JsonRecords records;
    for (const CsvRow& row : table->rows) {
        Json::object_t record;
        record.reserve(static_cast<std::size_t>(table->header.size()));
        for (qsizetype column = 0; column < table->header.size(); ++column) {
            const auto rate = table->header[column] == "avg_ts" ? table->numberAt(row, column) : std::nullopt;
            record.emplace_back(table->header[column].toStdString(), rate ? Json(rate->value) : Json(row[column]));
        }
        records.values.emplace_back(std::move(record));
        records.starts.push_back({row.line});
    }
    readLlamaBench(records, reading);
    return true;
}

// PyTorch

/// The words of TorchInductor's accuracy check, which its records use too.
void judgeAccuracy(const QString& word, CellBuilder& cell) {
    if (word.compare("pass", Qt::CaseInsensitive) == 0)
        cell.judge(Verdict::Pass);
    else
        cell.judge(word.contains("skip", Qt::CaseInsensitive) ? Verdict::Skip : Verdict::Fail, word);
}

/// "extra_info" holds anything: what defines the work, what describes one run, and whole command lines.
void addPytorchParameters(const Json& object, bool isNested, QStringList& parameters) {
    constexpr qsizetype longestValue = 80;
    static const QRegularExpression noParameter(
        "(^|_)(description|env|unit|output|date|time|timestamp|url|arn|path|dir|"
        "version|commit|sha|branch|host|hostname|pid|uuid)$|"
        "(job|run|workflow)_(id|attempt)$");
    static const QRegularExpression ofWorkload(
        "^(\\w+_parallel_size|batch_size|(random_)?(in|out)put_len|request_rate|max_concurrency|dtype|quantization)$");
    if (!object.is_object())
        return;
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
        const QString key = QString::fromStdString(name);
        const QString text =
            value.is_array() && key != "benchmark_values" ? QString::fromStdString(value.dump()) : scalarText(value);
        if (value.is_object() && !isNested && !isSecretName(key))
            addPytorchParameters(value, true, parameters);
        else if (text.size() <= longestValue &&
                 (isNested ? ofWorkload.match(key).hasMatch() : !noParameter.match(key).hasMatch()))
            parameters << parameterText(key, nameWithoutSecrets(text));
    }
}

QString pytorchCellName(const Json& record) {
    QStringList parameters;
    for (const char* part : {"benchmark", "metric"})
        addPytorchParameters(memberAt(record, {part, "extra_info"}), false, parameters);
    for (const auto& input : memberAt(record, {"inputs"}).items()) {
        QStringList own{parameterText("dtype", textAt(input.value(), {"dtype"}))};
        addPytorchParameters(memberAt(input.value(), {"extra_info"}), false, own);
        own.removeAll(QString());
        for (const QString& parameter : std::as_const(own))
            parameters << '/' + QString::fromStdString(input.key()) + '.' + parameter.mid(1);
    }
    parameters.sort();
    parameters.removeDuplicates();
    return textAt(record, {"model", "name"}) + parameterText("backend", textAt(record, {"model", "backend"})) +
           parameterText("mode", textAt(record, {"benchmark", "mode"})) +
           parameterText("dtype", textAt(record, {"benchmark", "dtype"})) + parameters.join(QString());
}

RunOrigin pytorchOrigin(const Json& record) {
    RunOrigin origin{commitIdIn(textAt(record, {"head_sha"}))};
    if (const Json& runners = memberAt(record, {"runners"}); runners.is_array() && !runners.empty()) {
        noteUsersKey("gpu", textAt(runners.front(), {"gpu_info"}), origin);
        const QString host = lastingHostName(textAt(runners.front(), {"name"}));
        origin.machine = host.isEmpty() ? textAt(runners.front(), {"cpu_info"}) : host;
    }
    for (const auto& dependency : memberAt(record, {"dependencies"}).items()) {
        const QString name =
            QString::fromStdString(dependency.key()).section('/', -1).toLower().replace("pytorch", "torch");
        if (const QString version = firstText(dependency.value(), {"version", "sha"}); !version.isEmpty())
            origin.properties.insert(name, version);
    }
    return origin;
}

void readPytorchRecord(const Json& record, Reading& reading) {
    const JsonField root(record);
    const JsonField metric = root["metric"];
    if (metric.isAbsent())
        return;
    const QString metricName = metric["name"].required().text().trimmed();
    if (metricName.isEmpty())
        metric["name"].failExpecting("a name");
    const QString suite = textAt(record, {"benchmark", "name"});
    const QString name = pytorchCellName(record);
    const QString stamp = textAt(record, {"timestamp"});
    const auto counted = timeSinceEpoch(stamp.toDouble());
    RunBuilder& run =
        reading.runAround(counted ? counted : parseTimestamp(stamp), pytorchOrigin(record), suite + name + metricName);
    if (const QString repository = textAt(record, {"repo"}); !repository.isEmpty())
        run.commit.repository =
            webAddressOf(repository.contains(':') ? repository : "https://github.com/" + repository);

    CellBuilder& cell = run.cell(suite, name);
    const Metric& definition = namedMetric(metricName, textAt(record, {"metric", "extra_info", "unit"}));
    const JsonField values = metric["benchmark_values"];
    for (const JsonField& value : values.items())
        cell.add(definition, value.anyNumber());
    if (metricName == "accuracy") {
        for (const Json& word : memberAt(record, {"metric", "extra_info", "benchmark_values"}))
            judgeAccuracy(scalarText(word), cell);
    }
}

bool isPytorchRecord(const Json& record) {
    return memberAt(record, {"metric"}).is_object() && memberAt(record, {"benchmark"}).is_object();
}

// TorchInductor

/// Null for a column that is no result.
const Metric* inductorMetric(const QString& column) {
    using enum Direction;
    if (column == "speedup" || column == "compression_ratio")
        return &declaredMetric(column, "x", Higher, column == "speedup" ? Role::Rate : Role::Size);
    if (column == "abs_latency")
        return &timingMetric(column, "ms", "latency");
    if (column == "compilation_latency")
        return &timingMetric(column, "s", "compile time");
    if (column.endsWith("_peak_mem"))
        return &declaredMetric(column, "GB", Lower, Role::Size);
    if (column.endsWith("graph_breaks") || column == "cudagraph_skips")
        return &declaredMetric(column, "", Lower, Role::Counter);
    if (column == "calls_captured" || column == "unique_graphs")
        return &declaredMetric(column, "", None, Role::Context);
    // A row that failed has 0 here, so it cannot be in the cell's name.
    return column == "batch_size" ? &declaredMetric(column, "", None, Role::Setup) : nullptr;
}

void readInductorRow(const CsvTable& table, const CsvRow& row, const QStringList& columns, CellBuilder& cell) {
    if (const qsizetype accuracy = columns.indexOf("accuracy"); accuracy >= 0) {
        judgeAccuracy(row[accuracy], cell);
        if (row[accuracy].compare("pass", Qt::CaseInsensitive) != 0)
            return;
    } else if (const qsizetype speedup = columns.indexOf("speedup"); speedup >= 0) {
        const auto number = table.numberAt(row, speedup);
        static const QRegularExpression word("^[a-z_]+$");
        if (number ? number->value == 0 : isBlank(row[speedup]) || word.match(row[speedup]).hasMatch()) {
            cell.judge(Verdict::Fail, number || isBlank(row[speedup]) ? "the model did not run" : row[speedup]);
            return;
        }
    }
    for (qsizetype column = 0; column < columns.size(); ++column) {
        const Metric* metric = inductorMetric(columns[column]);
        if (metric == nullptr || isBlank(row[column]))
            continue;
        const auto number = table.numberAt(row, column);
        if (!number)
            table.fail(row, column, "is not a number");
        if (number->value != 0 || metric->role == Role::Counter)
            cell.add(*metric, number->value);
    }
}

bool readInductor(const QByteArray& text, Reading& reading) {
    const auto parsed = text.left(1 << 14).toLower().contains("batch") ? CsvTable::parse(text) : std::nullopt;
    if (!parsed)
        return false;
    const CsvTable& table = *parsed;
    QStringList columns = table.header;
    for (QString& column : columns)
        column = column.toLower().replace(' ', '_');
    const auto has = [&](const char* column) { return columns.contains(QLatin1String(column)); };
    if (!has("dev") || !has("name") || !has("batch_size") || !(has("speedup") || has("accuracy")))
        return false;
    table.checkRows(reading);

    // Only the file's name gives the suite, the data type and the mode.
    static const QRegularExpression namesSuite("huggingface|timm|torchbench|training|inference|inductor");
    const QString file = reading.lastingFileName();
    const QString suite = namesSuite.match(file).hasMatch() ? file : has("accuracy") ? "accuracy" : "";
    const auto field = [&](const CsvRow& row, const char* column) {
        return row[columns.indexOf(QLatin1String(column))];
    };
    const auto batchOf = [&](const CsvRow& row) {
        return table.numberAt(row, columns.indexOf("batch_size")).value_or(CsvNumber()).value;
    };
    QHash<QString, QSet<double>> batchSizes;
    for (const CsvRow& row : table.rows) {
        if (batchOf(row) > 0)
            batchSizes[field(row, "name")] << batchOf(row);
    }
    for (const CsvRow& row : table.rows) {
        const QString model = field(row, "name");
        if (model.isEmpty())
            table.fail(row, columns.indexOf("name"), "is no name");
        const QString name =
            model + parameterText("dev", field(row, "dev")) + parameterText("tag", field(row, "tag")) +
            parameterText("batch_size", batchSizes[model].size() > 1 ? exactText(batchOf(row)) : QString());
        readInductorRow(table, row, columns, reading.run().cell(suite, name));
    }
    return true;
}

} // namespace

const JsonFormat servingFormat{
    [](const Json& record) { return record.contains("request_throughput") && record.contains("completed"); },
    eachRecord<readServing>};

const JsonFormat llamaBenchFormat{
    [](const Json& record) { return record.contains("avg_ts") && record.contains("n_prompt"); }, readLlamaBench,
    blankLogLines};

const TextFormat llamaBenchTableFormat{readLlamaBenchTable};

const JsonFormat pytorchFormat{isPytorchRecord, eachRecord<readPytorchRecord>};

const TextFormat inductorFormat{readInductor};

} // namespace nightjar

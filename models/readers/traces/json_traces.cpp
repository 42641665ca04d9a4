// The JSON of PyTorch's profiler and of rocprofv3, as a stream of tokens.
#include "models/readers/traces/trace_events.h"
#include "models/readers/traces/trace_reader.h"

#include <QIODevice>

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace nightjar::tracing {
namespace {

using namespace std::string_view_literals;

/// RapidJSON's stream, which names its own functions.
class TraceInput {
public:
    using Ch = char;

    TraceInput(QIODevice& device, const std::function<void()>& onProgress)
        : m_device(device), m_onProgress(onProgress) {
        if (device.peek(3) == "\xEF\xBB\xBF")
            device.skip(3);
        fill();
    }

    char Peek() const { return *m_next; }
    char Take() {
        const char taken = *m_next;
        if (++m_next >= m_end)
            fill();
        return taken;
    }
    std::size_t Tell() const { return m_bytesBefore + static_cast<std::size_t>(m_next - m_buffer.data()); }
    static char* PutBegin() { return nullptr; }
    static void Put(char) {}
    static std::size_t PutEnd(char*) { return 0; }

    bool hasEnded() const { return m_end == m_buffer.data(); }
    QString place() const { return "byte " + QString::number(Tell() + 1); }
    void noteKey() { m_blocksWithoutKey = 0; }

private:
    [[gnu::noinline]] void fill() {
        constexpr int mostBlocksOfOneValue = 256;
        if (++m_blocksWithoutKey > mostBlocksOfOneValue)
            throw InputError(place() + ": a value is larger than the limit of 64 MiB");
        m_onProgress();
        m_bytesBefore += static_cast<std::size_t>(m_end - m_buffer.data());
        const qint64 bytes = std::max<qint64>(0, m_device.read(m_buffer.data(), blockBytes));
        // The profiler does not escape what it finds in names. Between tokens, these are white space anyway.
        for (char& byte : m_buffer)
            byte = static_cast<unsigned char>(byte) < ' ' && byte != '\0' ? ' ' : byte;
        m_next = m_buffer.data();
        m_end = m_next + bytes;
        if (bytes == 0)
            m_buffer.front() = '\0';
    }

    static constexpr qint64 blockBytes = 1 << 18;
    QIODevice& m_device;
    const std::function<void()>& m_onProgress;
    std::vector<char> m_buffer = std::vector<char>(blockBytes);
    const char* m_next = m_buffer.data();
    const char* m_end = m_next;
    std::size_t m_bytesBefore = 0;
    int m_blocksWithoutKey = 0;
};

std::optional<std::int64_t> wholeNumberIn(std::string_view text) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// A double would lose the nanoseconds of a clock that began in 1970.
std::optional<Nanoseconds> timeOfMicroseconds(std::string_view text) {
    long double number = 0;
    const std::size_t point = text.find('.');
    const auto whole = wholeNumberIn(text.substr(0, point));
    double fraction = 0;
    if (whole && text.find_first_of("eE-") == std::string_view::npos &&
        (point == std::string_view::npos ||
         std::from_chars(text.begin() + point, text.end(), fraction).ptr == text.end()))
        number = static_cast<long double>(*whole) * 1000 + fraction * 1000;
    else if (!text.empty() && std::from_chars(text.begin(), text.end(), fraction).ptr == text.end())
        number = fraction * 1000.0L;
    else
        return std::nullopt;
    return 2 * std::abs(number) < static_cast<long double>(latestTime) ? std::optional(std::llround(number))
                                                                       : std::nullopt;
}

/// The keys that matter.
enum class Field : std::uint8_t {
    Other,
    TraceEvents,
    Devices,
    Distributed,
    FinishedSteps,
    Rank,
    WorldSize,
    Id,
    Phase,
    Category,
    Name,
    Pid,
    Tid,
    Start,
    Duration,
    Args,
    Correlation,
    ExternalId,
    Sequence,
    ForwardThread,
    Dims,
    Types,
    Tool,
    Records,
    Dispatches,
    Copies,
    Symbols,
    Agents,
    StartNs,
    EndNs,
    KernelId,
    Agent,
    Queue,
    Handle,
    KernelName,
    FormattedName,
    ProductName,
};

Field fieldOf(std::string_view key) {
    using enum Field;
    static constexpr std::pair<std::string_view, Field> fields[]{{"ph", Phase},
                                                                 {"cat", Category},
                                                                 {"name", Name},
                                                                 {"pid", Pid},
                                                                 {"tid", Tid},
                                                                 {"ts", Start},
                                                                 {"dur", Duration},
                                                                 {"args", Args},
                                                                 {"id", Id},
                                                                 {"correlation", Correlation},
                                                                 {"External id", ExternalId},
                                                                 {"Sequence number", Sequence},
                                                                 {"Fwd thread id", ForwardThread},
                                                                 {"Input Dims", Dims},
                                                                 {"Input dims", Dims},
                                                                 {"Input type", Types},
                                                                 {"traceEvents", TraceEvents},
                                                                 {"deviceProperties", Devices},
                                                                 {"distributedInfo", Distributed},
                                                                 {"rank", Rank},
                                                                 {"world_size", WorldSize},
                                                                 {"finishedSteps", FinishedSteps},
                                                                 {"rocprofiler-sdk-tool", Tool},
                                                                 {"buffer_records", Records},
                                                                 {"kernel_dispatch", Dispatches},
                                                                 {"memory_copy", Copies},
                                                                 {"kernel_symbols", Symbols},
                                                                 {"agents", Agents},
                                                                 {"start_timestamp", StartNs},
                                                                 {"end_timestamp", EndNs},
                                                                 {"kernel_id", KernelId},
                                                                 {"agent_id", Agent},
                                                                 {"queue_id", Queue},
                                                                 {"handle", Handle},
                                                                 {"kernel_name", KernelName},
                                                                 {"formatted_kernel_name", FormattedName},
                                                                 {"product_name", ProductName}};
    for (const auto& [name, field] : fields) {
        if (name.size() == key.size() && name.front() == key.front() && name == key)
            return field;
    }
    return Other;
}

/// The texts of one event or record, in buffers that are used again.
class Record {
public:
    std::string& operator[](Field field) { return m_texts.at(static_cast<std::size_t>(field)); }
    std::int64_t number(Field field) { return wholeNumberIn((*this)[field]).value_or(-1); }
    void clear() {
        for (std::string& text : m_texts)
            text.clear();
    }

private:
    std::array<std::string, static_cast<std::size_t>(Field::ProductName) + 1> m_texts;
};

/// Without the line and the address, which differ between runs: "train.py: collate".
std::string stableFunctionName(std::string name) {
    if (const std::size_t address = name.find(" at 0x"); address != std::string::npos)
        name.replace(address, std::string::npos, ">");
    if (const std::size_t end = name.find("): "); end != std::string::npos && name.rfind('(', end) != std::string::npos)
        name.erase(name.rfind('(', end), end + 1 - name.rfind('(', end));
    return name;
}

/// RapidJSON's handler, which names its own functions.
class TraceHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TraceHandler> {
public:
    explicit TraceHandler(TraceInput& input) : m_input(input) {}

    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the parser is a template, and calls these
    bool StartObject() { return open(); }
    bool EndObject(rapidjson::SizeType) {
        closeObject();
        --m_depth;
        return true;
    }
    bool StartArray() {
        // The events may also be the whole file.
        if (m_depth == 0)
            m_path[++m_depth] = Field::TraceEvents;
        m_hasEvents = m_hasEvents || (m_depth == 1 && (m_path[1] == Field::TraceEvents || m_path[1] == Field::Tool));
        if (isInInputs())
            addToInputs("[");
        return open();
    }
    bool EndArray(rapidjson::SizeType) {
        --m_depth;
        if (isInInputs())
            m_record[m_path[argumentDepth]] += ']';
        return true;
    }
    bool Key(const char* text, rapidjson::SizeType size, bool) {
        m_input.noteKey();
        m_path[m_depth] = size == 0 ? Field::Other : fieldOf({text, size});
        return true;
    }
    bool RawNumber(const char* text, rapidjson::SizeType size, bool) { return take({text, size}); }
    bool String(const char* text, rapidjson::SizeType size, bool) { return take({text, size}); }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)

    bool hasEvents() const { return m_hasEvents; }
    TraceEvents finish() {
        // AMD's traces number the GPUs after the CPUs in their events, and from zero in their list.
        const auto device = m_devices.contains(m_usedDevice) ? m_devices.find(m_usedDevice) : m_devices.begin();
        m_events.device = device != m_devices.end() ? QString::fromStdString(device->second) : QString();
        m_events.listsDevices = !m_devices.empty();
        return std::move(m_events);
    }

private:
    static constexpr int eventDepth = 3;
    static constexpr int argumentDepth = 4;
    static constexpr int deepest = 100;

    bool open() {
        if (++m_depth >= deepest)
            throw InputError(m_input.place() + ": nested more than 100 deep");
        m_path[m_depth] = Field::Other;
        if (m_depth == recordDepth())
            m_record.clear();
        return true;
    }

    int recordDepth() const { return m_path[1] != Field::Tool ? eventDepth : m_path[3] == Field::Records ? 6 : 5; }

    bool isInInputs() const {
        return m_depth >= argumentDepth && m_path[1] == Field::TraceEvents && m_path[eventDepth] == Field::Args &&
               (m_path[argumentDepth] == Field::Dims || m_path[argumentDepth] == Field::Types);
    }

    void addToInputs(std::string_view item) {
        std::string& inputs = m_record[m_path[argumentDepth]];
        if (!inputs.empty() && inputs.back() != '[')
            inputs += ", ";
        inputs += item;
    }

    bool take(std::string_view value) {
        const Field field = m_path[m_depth];
        if (isInInputs()) {
            if (!value.empty())
                addToInputs(value);
        } else if (field == Field::Other) {
            return true;
        } else if (m_path[1] == Field::Tool) {
            m_record[field == Field::Handle && m_depth > 1 ? m_path[m_depth - 1] : field] = value;
        } else if (m_depth == eventDepth || (m_depth == argumentDepth && field > Field::Args)) {
            m_record[field] = value;
        } else if (m_depth == 2 && m_path[1] == Field::Distributed && field == Field::Rank) {
            m_events.rank = static_cast<int>(std::clamp<std::int64_t>(wholeNumberIn(value).value_or(-1), -1, 1 << 30));
        } else if (m_depth == 2 && m_path[1] == Field::Distributed && field == Field::WorldSize) {
            m_events.worldSize =
                static_cast<int>(std::clamp<std::int64_t>(wholeNumberIn(value).value_or(0), 0, 1 << 30));
        } else if (m_depth == 1 && field == Field::FinishedSteps) {
            m_events.finishedSteps = wholeNumberIn(value);
        }
        return true;
    }

    void closeObject() {
        using enum Field;
        if (m_path[1] == Tool && m_depth == eventDepth)
            nameDispatches();
        if (m_depth != recordDepth())
            return;
        if (m_path[1] == TraceEvents && m_record[Phase] == "X"sv)
            takeEvent();
        else if (m_path[1] == Devices)
            m_devices[m_record[Id]] = m_record[Name];
        else if (m_path[1] == Tool && m_path[3] == Agents)
            m_devices[m_record[Id]] = m_record[ProductName];
        else if (m_path[1] == Tool && m_path[3] == Symbols)
            m_symbols[m_record.number(KernelId)] =
                m_record[m_record[FormattedName].empty() ? KernelName : FormattedName];
        else if (m_path[1] == Tool && m_path[3] == Records && (m_path[4] == Dispatches || m_path[4] == Copies))
            takeDispatch(m_path[4] == Copies);
    }

    std::pair<Nanoseconds, Nanoseconds> eventTimes() {
        const auto start = timeOfMicroseconds(m_record[Field::Start]);
        const auto length = timeOfMicroseconds(m_record[Field::Duration]);
        if (!start || !length || *start < 0)
            throw InputError(m_input.place() + ": the event that ends here has no valid 'ts' and 'dur'");
        // What was still under way when the profiler stopped may have a length of -1.
        return {*start, *start + std::max<Nanoseconds>(0, *length)};
    }

    void takeEvent() {
        using enum Field;
        const std::string_view category = m_record[Category];
        const bool isKernel = category == "kernel" || category == "Kernel";
        if (isKernel || category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" ||
            category == "Memset")
            takeGpuEvent(!isKernel);
        else if (category == "cpu_op" || category == "Operator")
            takeSpan(SpanKind::Operator);
        else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime")
            takeSpan(SpanKind::RuntimeCall);
        else if (category == "user_annotation")
            takeSpan(SpanKind::Annotation);
        else if (category == "python_function")
            takeSpan(SpanKind::Function);
    }

    void takeGpuEvent(bool isCopy) {
        const auto [start, end] = eventTimes();
        // The profiler gives the time 0 to work that it could not time.
        if (end == 0)
            return;
        if (m_events.gpu.empty())
            m_usedDevice = m_record[Field::Pid];
        const std::string& stream = m_record[Field::Tid];
        m_events.gpu.push_back(
            {start, end, m_record.number(Field::Correlation),
             static_cast<std::int32_t>(m_record.number(Field::ExternalId)), m_events.texts.idOf(m_record[Field::Name]),
             m_events.texts.idOf(m_record[Field::Pid] == m_usedDevice ? stream : m_record[Field::Pid] + '.' + stream),
             isCopy});
    }

    void takeSpan(SpanKind kind) {
        using enum Field;
        const auto [start, end] = eventTimes();
        // With stacks, most of a file is short calls of Python, which explain no stall.
        constexpr Nanoseconds shortestFunction = 200'000;
        if (kind == SpanKind::Function && end - start < shortestFunction)
            return;
        Texts& texts = m_events.texts;
        const TextId thread = texts.idOf(m_record[Tid]);
        HostThread& host = m_events.threads[thread];
        const std::string& name = m_record[Name];
        if (kind == SpanKind::Function)
            host.functions.push_back(
                {.start = start, .end = end, .name = texts.idOf(stableFunctionName(name)), .kind = kind});
        else if (name.starts_with("ProfilerStep#"))
            m_events.steps.push_back({start, end, thread});
        else
            host.spans.push_back({start, end, m_record.number(kind == SpanKind::RuntimeCall ? Correlation : Sequence),
                                  static_cast<std::int32_t>(m_record.number(ExternalId)), -1, texts.idOf(name),
                                  texts.idOf(m_record[Dims]), texts.idOf(m_record[Types]), kind,
                                  m_record.number(ForwardThread) > 0 || name.starts_with("autograd::engine::")});
    }

    void takeDispatch(bool isCopy) {
        const Nanoseconds start = m_record.number(Field::StartNs);
        const Nanoseconds end = m_record.number(Field::EndNs);
        if (start < 0 || end < start || end >= latestTime)
            throw InputError(m_input.place() + ": the record that ends here has no valid start and end");
        m_events.format = TraceFormat::RocprofJson;
        m_usedDevice = isCopy ? m_usedDevice : m_record[Field::Agent];
        // Until the symbols are known, the kernel's number stands where a correlation would.
        m_events.gpu.push_back({start, end, m_record.number(Field::KernelId), 0, 0,
                                m_events.texts.idOf(isCopy ? "of copies"sv : m_record[Field::Queue]), isCopy});
    }

    /// At the end of a process, whose numbers are its own.
    void nameDispatches() {
        std::map<std::int64_t, TextId> names;
        for (const auto& [id, name] : m_symbols)
            names[id] = m_events.texts.idOf(withoutDescriptorSuffix(QString::fromStdString(name)).toStdString());
        for (; m_named < m_events.gpu.size(); ++m_named) {
            GpuEvent& event = m_events.gpu[m_named];
            const std::int64_t id = std::exchange(event.correlation, -1);
            if (!event.isCopy && !names.contains(id))
                throw InputError(QString("kernel %1 is dispatched, but is not among the kernel_symbols").arg(id));
            event.name = event.isCopy ? m_events.texts.idOf("Memory copy") : names[id];
        }
        m_symbols.clear();
    }

    TraceInput& m_input;
    int m_depth = 0;
    std::array<Field, deepest> m_path{}; ///< the key at each depth
    Record m_record;
    bool m_hasEvents = false;
    TraceEvents m_events;
    std::map<std::string, std::string> m_devices;
    std::string m_usedDevice;
    std::map<std::int64_t, std::string> m_symbols;
    std::size_t m_named = 0;
};

} // namespace

Trace readJsonTrace(QIODevice& input, const std::function<void()>& onProgress) {
    constexpr unsigned flags =
        rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;
    const bool claimsToBeATrace = beginsLikeTrace(input.peek(4096));
    TraceInput stream(input, onProgress);
    TraceHandler handler(stream);
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, handler);
    if (result.IsError() || !stream.hasEnded()) {
        const QString cause = stream.hasEnded() ? "the JSON ends early; the file may be cut short"
                                                : stream.place() + ": not valid JSON. " +
                                                      (result.IsError() ? rapidjson::GetParseError_En(result.Code())
                                                                        : "It has a zero byte.");
        if (!claimsToBeATrace && !handler.hasEvents())
            throw NotATrace(cause);
        throw InputError(cause);
    }
    TraceEvents events = handler.finish();
    if (events.gpu.empty() && events.threads.empty())
        throw NotATrace(handler.hasEvents()
                            ? "JSON that holds no kernel and no operator of PyTorch's profiler or of rocprofv3"
                            : "JSON, but no trace of PyTorch's profiler or of rocprofv3");
    return reduce(std::move(events));
}

} // namespace nightjar::tracing

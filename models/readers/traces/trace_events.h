#pragma once

#include "models/readers/traces/trace.h"

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>

// What a reader keeps of a trace until its end, since a kernel may come before or after what launched it.
namespace nightjar::tracing {

using Nanoseconds = std::int64_t;
using TextId = std::uint32_t; ///< 0 is the empty text

/// Past this, a sum of two times could overflow. It is the year 2096 on a clock that began in 1970.
inline constexpr Nanoseconds latestTime = 4'000'000'000'000'000'000;

class Texts {
public:
    Texts() { idOf({}); }

    TextId idOf(std::string_view text) {
        if (const auto known = m_ids.find(text); known != m_ids.end())
            return known->second;
        const auto id = static_cast<TextId>(m_texts.size());
        m_ids.emplace(m_texts.emplace_back(text), id);
        return id;
    }
    const std::string& operator[](TextId id) const { return m_texts[id]; }
    std::size_t size() const { return m_texts.size(); }

private:
    std::deque<std::string> m_texts;
    std::unordered_map<std::string_view, TextId> m_ids;
};

/// Outermost first, for spans that begin and end together.
enum class SpanKind : std::uint8_t { Annotation, Operator, RuntimeCall, Function };

struct HostSpan {
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    std::int64_t link = -1; ///< a runtime call's correlation, or an operator's sequence number
    std::int32_t externalId = 0;
    std::int32_t parent = -1;
    TextId name = 0;
    TextId shapes = 0;
    TextId types = 0;
    SpanKind kind = SpanKind::Operator;
    bool isBackward = false;
    bool waitsForGpu = false; ///< itself, or something within it
};

using Spans = std::deque<HostSpan>;

struct HostThread {
    Spans spans;
    Spans functions; ///< Python's, which do not nest with annotations
};

struct GpuEvent {
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    std::int64_t correlation = -1;
    std::int32_t externalId = 0;
    TextId name = 0;
    TextId stream = 0;
    bool isCopy = false;
};

struct StepMark {
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    TextId thread = 0;
};

struct TraceEvents {
    TraceFormat format = TraceFormat::PyTorch;
    QString device{};
    int rank = -1;
    int worldSize = 0;
    bool listsDevices = false;
    std::optional<std::int64_t> finishedSteps{};
    Texts texts{};
    std::map<TextId, HostThread> threads{};
    std::deque<GpuEvent> gpu{};
    std::vector<StepMark> steps{};
};

/// Throws InputError if there is neither a kernel nor an operator.
Trace reduce(TraceEvents events);

} // namespace nightjar::tracing

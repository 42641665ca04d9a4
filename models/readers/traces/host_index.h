#pragma once

#include "models/readers/traces/trace_events.h"

#include <functional>

namespace nightjar::tracing {

struct SpanPlace {
    const HostThread* thread = nullptr;
    std::int32_t index = -1;

    explicit operator bool() const { return index >= 0; }
    const HostSpan* operator->() const { return &thread->spans[index]; }
    SpanPlace parent() const { return {thread, (*this)->parent}; }
};

/// A TraceRow, less its times.
struct Site {
    StepPart part = StepPart::Compute;
    TextId name = 0;
    TextId op = 0;
    TextId shapes = 0;
    TextId types = 0;
    bool followsOp = false;
    std::vector<TextId> scope{};

    auto operator<=>(const Site&) const = default;
};

/// Answers what the host did, and what launched a kernel.
class HostIndex {
public:
    /// Sorts and nests the spans. `events` must outlive this.
    explicit HostIndex(TraceEvents& events);

    struct Launch {
        SpanPlace call{};                  ///< or else the operator
        std::optional<Nanoseconds> time{}; ///< nothing if it was before the trace began
    };
    Launch launchOf(const GpuEvent& event) const;
    /// The innermost operator at this place, and what is around it.
    Site siteOf(SpanPlace place) const;

    /// Cuts the time into pieces, and gives the innermost span of each, and the span that began last.
    using PieceVisitor = std::function<void(Nanoseconds start, Nanoseconds end, SpanPlace within, SpanPlace latest)>;
    static void walk(const HostThread& thread, Nanoseconds from, Nanoseconds to, const PieceVisitor& visit);
    /// What the thread did in that time, as sites of idle time.
    void describe(const HostThread& thread, Nanoseconds from, Nanoseconds to,
                  const std::function<void(const Site&, Nanoseconds length)>& visit) const;
    /// Whether any span of the thread lies in that time.
    static bool isActive(const HostThread& thread, Nanoseconds from, Nanoseconds to);
    static SpanPlace outermostOperator(SpanPlace place);

private:
    void index(HostThread& thread);
    SpanPlace forwardOf(SpanPlace backward) const;
    Site activityAt(Nanoseconds time, SpanPlace within, SpanPlace latest) const;

    using Keyed = std::vector<std::pair<std::int64_t, SpanPlace>>;
    const Texts& m_texts;
    Keyed m_calls;   ///< by correlation
    Keyed m_forward; ///< by sequence number
    mutable std::optional<Keyed> m_external;
    std::vector<const HostThread*> m_threads;
};

} // namespace nightjar::tracing

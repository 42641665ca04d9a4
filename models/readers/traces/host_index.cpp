#include "models/readers/traces/host_index.h"

#include <algorithm>

namespace nightjar::tracing {
namespace {

using KeyedPlace = std::pair<std::int64_t, SpanPlace>;

void nestSpans(Spans& spans) {
    constexpr std::size_t deepest = 200;
    std::ranges::stable_sort(spans, {},
                             [](const HostSpan& span) { return std::tuple(span.start, -span.end, span.kind); });
    std::vector<std::int32_t> open;
    for (std::int32_t index = 0; index < std::ssize(spans); ++index) {
        HostSpan& span = spans[index];
        // With whole microseconds, a launch may seem to take no time at the very end of its operator.
        while (!open.empty() && spans[open.back()].end <= span.start && spans[open.back()].end < span.end)
            open.pop_back();
        span.parent = open.empty() ? -1 : open.back();
        if (open.size() < deepest)
            open.push_back(index);
    }
}

std::int32_t latestBegun(const Spans& spans, Nanoseconds time) {
    return static_cast<std::int32_t>(std::ranges::upper_bound(spans, time, {}, &HostSpan::start) - spans.begin()) - 1;
}

std::int32_t stillOpen(const Spans& spans, std::int32_t index, Nanoseconds time) {
    while (index >= 0 && spans[index].end <= time)
        index = spans[index].parent;
    return index;
}

/// Until when the innermost span stays the same.
Nanoseconds nextChange(const Spans& spans, Nanoseconds time) {
    const std::int32_t latest = latestBegun(spans, time);
    const std::int32_t within = stillOpen(spans, latest, time);
    return std::min(within >= 0 ? spans[within].end : latestTime,
                    latest + 1 < std::ssize(spans) ? spans[latest + 1].start : latestTime);
}

bool isWaitingCall(const std::string& name) {
    return name.ends_with("Synchronize") || name.ends_with("Memcpy") || name == "hipMemcpyWithStream";
}

void sortByKey(std::vector<KeyedPlace>& places) {
    std::ranges::stable_sort(places, {}, [](const KeyedPlace& one) { return std::pair(one.first, one.second->start); });
}

} // namespace

HostIndex::HostIndex(TraceEvents& events) : m_texts(events.texts) {
    for (auto& [name, thread] : events.threads)
        index(thread);
    sortByKey(m_calls);
    sortByKey(m_forward);
}

void HostIndex::index(HostThread& thread) {
    nestSpans(thread.spans);
    nestSpans(thread.functions);
    m_threads.push_back(&thread);
    for (std::int32_t index = 0; const HostSpan& span : thread.spans) {
        const bool isCall = span.kind == SpanKind::RuntimeCall;
        if (span.link >= 0 && !span.isBackward)
            (isCall ? m_calls : m_forward).emplace_back(span.link, SpanPlace{&thread, index});
        for (std::int32_t at = isCall && isWaitingCall(m_texts[span.name]) ? index : -1; at >= 0;
             at = thread.spans[at].parent)
            thread.spans[at].waitsForGpu = true;
        ++index;
    }
}

HostIndex::Launch HostIndex::launchOf(const GpuEvent& event) const {
    const auto after = std::ranges::upper_bound(m_calls, event.correlation, {}, &KeyedPlace::first);
    const bool isRecorded = after != m_calls.begin() && (after - 1)->first == event.correlation;
    // Correlations count up, so a launch that was not recorded came just after the one before it.
    Launch launch{isRecorded ? (after - 1)->second : SpanPlace()};
    if (after != m_calls.begin())
        launch.time = (after - 1)->second->start;
    else if (event.correlation < 0 || m_calls.empty())
        launch.time = event.start;
    // Old versions repeat the correlation there.
    if (!launch.time || (launch.call && launch.call.parent()) || event.externalId <= 0 ||
        event.externalId == event.correlation)
        return launch;

    if (!m_external) {
        m_external.emplace();
        for (const HostThread* thread : m_threads) {
            for (std::int32_t index = 0; index < std::ssize(thread->spans); ++index) {
                if (const HostSpan& span = thread->spans[index]; span.kind == SpanKind::Operator)
                    m_external->emplace_back(span.externalId, SpanPlace{thread, index});
            }
        }
        sortByKey(*m_external);
    }
    const auto named = std::ranges::equal_range(*m_external, event.externalId, {}, &KeyedPlace::first);
    return named.size() == 1 ? Launch{named.front().second, named.front().second->start} : launch;
}

SpanPlace HostIndex::forwardOf(SpanPlace backward) const {
    // Every operator shows the next free number, and the last to do so is the one that took it.
    const auto after =
        std::ranges::upper_bound(m_forward, std::pair(backward->link, backward->start), {},
                                 [](const KeyedPlace& one) { return std::pair(one.first, one.second->start); });
    if (after == m_forward.begin() || (after - 1)->first != backward->link)
        return {};
    // Or one around it, which shows the same number.
    SpanPlace forward = (after - 1)->second;
    for (SpanPlace outer = forward; outer; outer = outer.parent())
        forward = outer->link == backward->link && !outer->isBackward ? outer : forward;
    return forward;
}

Site HostIndex::siteOf(SpanPlace place) const {
    // A replayed graph holds the kernels of many operators.
    bool seeksOperator = !place || m_texts[place->name].find("GraphLaunch") == std::string::npos;
    bool mayGoForward = true;
    Site site;
    while (place) {
        // Every collective has this operator inside its own.
        const bool isOperator = place->kind == SpanKind::Operator && m_texts[place->name] != "record_param_comms";
        const bool isEngine = m_texts[place->name].starts_with("autograd::engine::");
        if (isOperator && std::exchange(seeksOperator, false))
            std::tie(site.op, site.shapes, site.types) = std::tie(place->name, place->shapes, place->types);
        else if (place->kind == SpanKind::Annotation || (isOperator && !isEngine))
            site.scope.push_back(place->name);
        const SpanPlace forward = isEngine && mayGoForward ? forwardOf(place) : SpanPlace();
        mayGoForward = mayGoForward && !forward;
        place = forward ? forward : place.parent();
    }
    std::ranges::reverse(site.scope);
    return site;
}

void HostIndex::walk(const HostThread& thread, Nanoseconds from, Nanoseconds to, const PieceVisitor& visit) {
    while (from < to) {
        const Nanoseconds end = std::min({to, nextChange(thread.spans, from), nextChange(thread.functions, from)});
        const std::int32_t latest = latestBegun(thread.spans, from);
        visit(from, end, {&thread, stillOpen(thread.spans, latest, from)}, {&thread, latest});
        from = end;
    }
}

bool HostIndex::isActive(const HostThread& thread, Nanoseconds from, Nanoseconds to) {
    const std::int32_t latest = latestBegun(thread.spans, from);
    return stillOpen(thread.spans, latest, from) >= 0 || latestBegun(thread.spans, to) != latest;
}

SpanPlace HostIndex::outermostOperator(SpanPlace place) {
    SpanPlace outermost;
    for (; place; place = place.parent()) {
        if (place->kind == SpanKind::Operator)
            outermost = place;
        else if (place->kind == SpanKind::Annotation && outermost)
            break;
    }
    return outermost;
}

Site HostIndex::activityAt(Nanoseconds time, SpanPlace within, SpanPlace latest) const {
    Site site{StepPart::Idle};
    for (SpanPlace place = within; place; place = place.parent()) {
        if (place->kind == SpanKind::Annotation)
            site.scope.insert(site.scope.begin(), place->name);
    }
    if (within && within->kind != SpanKind::Annotation) {
        site.name = within->kind == SpanKind::RuntimeCall ? within->name : 0;
        const SpanPlace op = outermostOperator(within);
        site.op = op ? op->name : site.name;
        return site;
    }

    Nanoseconds entered = within ? within->start : -1;
    const Spans& functions = within.thread->functions;
    if (const std::int32_t function = stillOpen(functions, latestBegun(functions, time), time);
        function >= 0 && functions[function].start >= entered) {
        site.scope.push_back(functions[function].name);
        entered = functions[function].start;
    }
    const SpanPlace op = outermostOperator(latest);
    const SpanPlace previous = op ? op : latest;
    site.followsOp = previous && previous->end <= time && previous->start >= entered &&
                     (previous->waitsForGpu || site.scope.empty());
    site.op = site.followsOp ? previous->name : site.scope.empty() ? 0 : site.scope.back();
    return site;
}

void HostIndex::describe(const HostThread& thread, Nanoseconds from, Nanoseconds to,
                         const std::function<void(const Site&, Nanoseconds)>& visit) const {
    walk(thread, from, to, [&](Nanoseconds start, Nanoseconds end, SpanPlace within, SpanPlace latest) {
        visit(activityAt(start, within, latest), end - start);
    });
}

} // namespace nightjar::tracing

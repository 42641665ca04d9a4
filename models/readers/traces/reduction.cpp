// From events to what each step spent where.
#include "models/core/error.h"
#include "models/core/secrets.h"
#include "models/core/statistics.h"
#include "models/core/wording.h"
#include "models/readers/traces/host_index.h"
#include "models/readers/traces/kernel_names.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>

namespace nightjar::tracing {
namespace {

double inMs(Nanoseconds time) {
    return static_cast<double>(time) / 1e6;
}

/// A kernel or a copy. On a CPU, a stretch of an operator's own time.
struct Work {
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    Nanoseconds launched = -1; ///< negative if that was before the trace began
    SpanPlace launch{};
    TextId name = 0;
    TextId lane = 0;
    std::int32_t row = 0;
    StepPart part = StepPart::Compute;
    bool isCall = true;
    bool isKernel = true;
};

struct StepWindow {
    StepMark mark;         ///< on the host
    Nanoseconds start = 0; ///< on the GPU, which may be far behind
    Nanoseconds end = 0;
    Nanoseconds firstWork = latestTime;
    double launches = 0;
};

class TimelineDrawing {
public:
    explicit TimelineDrawing(const StepWindow& step)
        : m_start(step.start), m_end(step.end), m_timeline{inMs(step.end - step.start)} {}

    bool shows(Nanoseconds start, Nanoseconds end) const { return std::max(start, m_start) < std::min(end, m_end); }

    void add(const QString& lane, Nanoseconds start, Nanoseconds end, TimelineBar bar) {
        constexpr qsizetype mostLanes = 10;
        constexpr double finestDetail = 1.0 / 3000;
        bar.startMs = inMs(std::max(start, m_start) - m_start);
        bar.lengthMs = inMs(std::min(end, m_end) - m_start) - bar.startMs;
        if (const auto last = m_lastBars.find(lane); last != m_lastBars.end()) {
            TimelineBar& before = m_timeline.bars[last->second];
            const double joined = bar.startMs + bar.lengthMs - before.startMs;
            if (bar.startMs >= before.startMs && joined < finestDetail * m_timeline.lengthMs) {
                before.lengthMs = std::max(before.lengthMs, joined);
                return;
            }
        }
        QStringList& lanes = m_timeline.lanes;
        if (!lanes.contains(lane) && lanes.size() < mostLanes)
            lanes << (lanes.size() < mostLanes - 1 ? lane : "Others");
        bar.lane = static_cast<int>(lanes.contains(lane) ? lanes.indexOf(lane) : mostLanes - 1);
        m_lastBars[lane] = m_timeline.bars.size();
        m_timeline.bars.push_back(std::move(bar));
    }

    Timeline finish() && { return std::move(m_timeline); }

private:
    Nanoseconds m_start;
    Nanoseconds m_end;
    Timeline m_timeline;
    std::map<QString, std::size_t> m_lastBars;
};

class Reduction {
public:
    explicit Reduction(TraceEvents& events) : m_events(events), m_host(events), m_names(events.texts.size()) {}

    Trace run() {
        m_trace.format = m_events.format;
        m_trace.device = m_events.device;
        m_trace.rank = m_events.rank;
        m_trace.worldSize = m_events.worldSize;
        m_trace.isOfCpu = m_events.gpu.empty();
        m_trace.isOfCpu ? gatherOperators() : gatherKernels();
        if (m_work.empty())
            throw InputError("the trace holds neither kernels nor operators");
        std::ranges::stable_sort(m_work, {}, &Work::start);
        sumKernels();
        findSteps();
        shareOutTime();
        countWaits();
        timeHost();
        lookForLostKernels();
        drawTimeline();
        return std::move(m_trace);
    }

private:
    const QString& text(TextId id) {
        if (m_names[id].isNull())
            m_names[id] = QString::fromStdString(m_events.texts[id]);
        return m_names[id];
    }

    /// An annotation may hold anything that the program knew.
    const QString& hostText(TextId id) {
        const auto [entry, isNew] = m_hostNames.try_emplace(id);
        if (isNew)
            entry->second = nameWithoutSecrets(text(id));
        return entry->second;
    }

    const QString& workText(TextId id) { return m_trace.isOfCpu ? hostText(id) : text(id); }

    StepPart partOf(TextId name) {
        const auto [entry, isNew] = m_parts.try_emplace(name);
        if (isNew)
            entry->second = partOfKernel(text(name));
        return entry->second;
    }

    void gatherKernels() {
        for (; !m_events.gpu.empty(); m_events.gpu.pop_front()) {
            const GpuEvent& event = m_events.gpu.front();
            const HostIndex::Launch launch = m_host.launchOf(event);
            m_work.push_back({event.start, event.end, launch.time.value_or(-1), launch.call, event.name, event.stream,
                              0, event.isCopy ? StepPart::Copy : partOf(event.name), true, !event.isCopy});
        }
    }

    void gatherOperators() {
        m_trace.missesGpu = m_events.listsDevices;
        for (const auto& [id, thread] : m_events.threads) {
            std::vector<bool> isCounted(thread.spans.size());
            const auto take = [&, lane = id](Nanoseconds start, Nanoseconds end, SpanPlace within, SpanPlace) {
                if (within && within->kind == SpanKind::RuntimeCall)
                    m_trace.missesGpu = true;
                else if (within &&
                         (within->kind == SpanKind::Operator || partOf(within->name) == StepPart::Communication)) {
                    m_work.push_back({start, end, within->start, within, within->name, lane, 0, partOf(within->name),
                                      !isCounted[within.index]});
                    isCounted[within.index] = true;
                }
            };
            HostIndex::walk(thread, 0, latestTime, take);
        }
    }

    void sumKernels() {
        std::map<TextId, KernelTotal> totals;
        for (const Work& work : m_work) {
            if (work.isKernel) {
                totals[work.name].calls += work.isCall ? 1 : 0;
                totals[work.name].totalMs += inMs(work.end - work.start);
            }
        }
        for (const auto& [name, total] : totals)
            m_trace.kernels.push_back({workText(name), total.calls, total.totalMs});
        std::ranges::stable_sort(m_trace.kernels, std::greater(), &KernelTotal::totalMs);
    }

    /// The step in which the host was, or -1.
    int stepAt(Nanoseconds time) const {
        const auto after =
            std::ranges::upper_bound(m_steps, time, {}, [](const StepWindow& one) { return one.mark.start; });
        return after != m_steps.begin() && time <= (after - 1)->mark.end ? static_cast<int>(after - m_steps.begin()) - 1
                                                                         : -1;
    }

    void findSteps() {
        std::ranges::stable_sort(m_events.steps, {}, &StepMark::start);
        for (const StepMark& mark : m_events.steps) {
            // A step that is marked on two threads is one step.
            if (m_steps.empty() || mark.start + (mark.end - mark.start) / 2 >= m_steps.back().mark.end)
                m_steps.push_back({mark, mark.start, mark.end});
        }
        m_trace.markedSteps = static_cast<int>(m_steps.size());
        for (const Work& work : m_work) {
            if (const int step = stepAt(work.launched); step >= 0) {
                m_steps[step].launches += 1;
                m_steps[step].firstWork = std::min(m_steps[step].firstWork, work.start);
                m_steps[step].end = std::max(m_steps[step].end, work.end);
            }
        }
        dropUnfinishedSteps();
        if (m_steps.empty()) {
            takeWholeAsStep();
        } else {
            followGpu();
            dropWarmUp();
        }
        for (const StepWindow& step : m_steps)
            m_trace.stepMs.push_back(inMs(step.end - step.start));
    }

    void dropUnfinishedSteps() {
        const std::size_t marked = m_steps.size();
        if (m_events.finishedSteps && *m_events.finishedSteps < std::ssize(m_steps)) {
            m_steps.resize(std::max<std::int64_t>(0, *m_events.finishedSteps));
        } else if (m_steps.size() > 1) {
            // A profiler that is stopped just after a step has begun another.
            std::vector<double> launches;
            for (const StepWindow& step : m_steps | std::views::take(m_steps.size() - 1))
                launches.push_back(step.launches);
            if (m_steps.back().launches < std::ranges::min(launches) / 2 || m_steps.back().launches == 0)
                m_steps.pop_back();
        }
        if (std::ranges::all_of(m_steps, [](const StepWindow& step) { return step.launches == 0; }))
            m_steps.clear();
        else if (m_steps.size() < marked)
            m_trace.notes << "The last step is unfinished, and is left out.";
    }

    void takeWholeAsStep() {
        StepMark whole{m_work.front().start, 0};
        for (const Work& work : m_work)
            whole.end = std::max(whole.end, work.end);
        std::size_t mostSpans = 0;
        for (const auto& [id, thread] : m_events.threads) {
            for (const HostSpan& span : thread.spans)
                std::tie(whole.start, whole.end) =
                    std::pair(std::min(whole.start, span.start), std::max(whole.end, span.end));
            whole.thread = thread.spans.size() > mostSpans ? id : whole.thread;
            mostSpans = std::max(mostSpans, thread.spans.size());
        }
        for (Work& work : m_work)
            work.launched = std::clamp(work.launched, whole.start, whole.end);
        m_trace.markedSteps = 0;
        m_steps = {{whole, whole.start, whole.end}};
    }

    /// A step lasts until its work is done, and begins when the one before is over. Else a host that runs ahead would
    /// show no change at all.
    void followGpu() {
        StepWindow& first = m_steps.front();
        Nanoseconds backlogEnd = first.start;
        for (const Work& work : m_work) {
            if (work.launched < first.mark.start)
                backlogEnd = std::max(backlogEnd, std::min(work.end, first.firstWork));
        }
        for (std::size_t step = 1; step < m_steps.size(); ++step) {
            m_steps[step].start = std::max(m_steps[step].start, m_steps[step - 1].end);
            m_steps[step].end = std::max(m_steps[step].end, m_steps[step].start);
        }
        // The steps together are never shorter than the host took for them.
        const Nanoseconds delay = std::min(backlogEnd - first.start, m_steps.back().end - m_steps.back().mark.end);
        first.start = std::min(first.start + delay, first.end);
    }

    void dropWarmUp() {
        if (m_steps.size() < 3)
            return;
        const auto length = [](const StepWindow& step) { return step.end - step.start; };
        const auto [least, most] = std::ranges::minmax(m_steps | std::views::drop(1) | std::views::transform(length));
        m_trace.hadWarmUp = length(m_steps.front()) - most > std::max(most / 5, 2 * (most - least));
        if (m_trace.hadWarmUp) {
            m_trace.notes << "The first step took " + roundedText(inMs(length(m_steps.front())), 3) +
                                 " ms, far longer than the others, and is left out as a warm-up.";
            m_steps.erase(m_steps.begin());
        }
    }

    std::int32_t rowOf(const Site& site) {
        const auto [entry, isNew] = m_rows.try_emplace(site, static_cast<std::int32_t>(m_trace.rows.size()));
        if (isNew) {
            QStringList scope;
            for (const TextId name : site.scope)
                scope << hostText(name);
            m_trace.rows.push_back({site.part, workText(site.name), hostText(site.op), scope, text(site.shapes),
                                    text(site.types), site.followsOp});
        }
        return entry->second;
    }

    StepShare& shareOf(std::int32_t row, int step) {
        std::vector<StepShare>& shares = m_trace.rows[row].shares;
        const auto place = std::ranges::lower_bound(shares, step, {}, &StepShare::step);
        return place != shares.end() && place->step == step ? *place : *shares.insert(place, {step});
    }

    /// Calls `visit` with each part of that time which lies in a step.
    void forStepsIn(Nanoseconds from, Nanoseconds to, const auto& visit) const {
        for (auto step = std::ranges::upper_bound(m_steps, from, {}, &StepWindow::end);
             step != m_steps.end() && step->start < to; ++step)
            visit(static_cast<int>(step - m_steps.begin()), std::max(from, step->start), std::min(to, step->end));
    }

    void credit(Work& work, double exposedMs) {
        const int step = stepAt(work.launched);
        Site site = step >= 0 ? m_host.siteOf(work.launch) : Site{StepPart::Outside};
        if (step >= 0)
            std::tie(site.part, site.name) = std::tie(work.part, work.name);
        work.row = rowOf(site);
        if (step < 0 && exposedMs == 0)
            return;
        const auto during = std::ranges::upper_bound(m_steps, work.start, {}, &StepWindow::end) - m_steps.begin();
        StepShare& share =
            shareOf(work.row, step >= 0 ? step : static_cast<int>(std::min(during, std::ssize(m_steps) - 1)));
        share.calls += work.isCall ? 1 : 0;
        share.runMs += inMs(work.end - work.start);
        share.exposedMs += exposedMs;
    }

    /// Work of one part that runs together shares the time equally. `earned` is what one piece of work would have had
    /// if it had run all along, so each gets the difference between its end and its start.
    void shareOutTime() {
        std::array<int, 3> running{};
        std::array<double, 3> earned{};
        using Open = std::tuple<Nanoseconds, std::size_t, double>;
        std::priority_queue<Open, std::vector<Open>, std::greater<>> open;
        Nanoseconds time = 0;
        const auto advance = [&](Nanoseconds to) {
            const auto part = std::ranges::find_if(running, [](int count) { return count > 0; }) - running.begin();
            forStepsIn(time, to, [&](int, Nanoseconds start, Nanoseconds end) {
                earned.at(part) += inMs(end - start) / running.at(part);
            });
            time = to;
        };
        const auto finishUntil = [&](Nanoseconds limit) {
            for (; !open.empty() && std::get<0>(open.top()) <= limit; open.pop()) {
                const auto [end, index, before] = open.top();
                const auto part = static_cast<std::size_t>(m_work[index].part);
                advance(end);
                --running.at(part);
                credit(m_work[index], earned.at(part) - before);
            }
        };
        for (std::size_t index = 0; index < m_work.size(); ++index) {
            const Work& work = m_work[index];
            finishUntil(work.start);
            if (open.empty())
                explainIdle(std::exchange(time, work.start), work.start, &work);
            else
                advance(work.start);
            ++running.at(static_cast<std::size_t>(work.part));
            open.emplace(work.end, index, earned.at(static_cast<std::size_t>(work.part)));
        }
        finishUntil(latestTime);
        explainIdle(time, latestTime, nullptr);
        for (Work& work : m_work)
            work.part = m_trace.rows[work.row].part;
    }

    /// The GPU waits for the thread that launches its next work. Once that is launched, it waits for no host.
    void explainIdle(Nanoseconds from, Nanoseconds to, const Work* next) {
        forStepsIn(from, to, [&](int step, Nanoseconds start, Nanoseconds end) {
            const auto add = [&](const Site& site, Nanoseconds length) {
                StepShare& share = shareOf(rowOf(site), step);
                share.runMs = share.exposedMs += inMs(length);
            };
            const bool isAwaited = next != nullptr && next->launch;
            const Nanoseconds queued = isAwaited ? std::clamp(next->launch->end, start, end) : end;
            const auto marking = m_events.threads.find(m_steps[step].mark.thread);
            const HostThread* main = marking != m_events.threads.end() ? &marking->second : nullptr;
            const HostThread* thread = isAwaited ? next->launch.thread : main;
            Nanoseconds begun = start;
            // The backward pass has a thread of its own, which does nothing until the main one calls it.
            if (thread != main && main != nullptr && !HostIndex::isActive(*thread, start, start) &&
                HostIndex::isActive(*main, start, queued)) {
                const auto woken = std::ranges::upper_bound(thread->spans, start, {}, &HostSpan::start);
                begun = woken != thread->spans.end() ? std::min(woken->start, queued) : queued;
                m_host.describe(*main, start, begun, add);
            }
            if (thread != nullptr)
                m_host.describe(*thread, begun, queued, add);
            if (const Nanoseconds rest = end - (thread != nullptr ? queued : start); rest > 0)
                add({StepPart::Idle}, rest);
        });
    }

    void countWaits() {
        for (const auto& [id, thread] : m_events.threads) {
            for (std::int32_t index = 0; index < std::ssize(thread.spans); ++index) {
                const SpanPlace call{&thread, index};
                if (!call->waitsForGpu || call->kind != SpanKind::RuntimeCall || stepAt(call->start) < 0)
                    continue;
                const SpanPlace op = HostIndex::outermostOperator(call);
                shareOf(rowOf({StepPart::Wait, call->name, op ? op->name : call->name}), stepAt(call->start)).calls +=
                    1;
            }
        }
    }

    void timeHost() {
        // A call that takes longer is waiting for the GPU, or for room in its queue.
        constexpr Nanoseconds longestFreeCall = 50'000;
        double ms = 0;
        for (const StepWindow& step : m_steps)
            ms += m_events.threads.empty() ? 0 : inMs(step.mark.end - step.mark.start);
        for (const auto& [id, thread] : m_events.threads) {
            for (const HostSpan& span : thread.spans) {
                if (span.kind == SpanKind::RuntimeCall && stepAt(span.start) >= 0)
                    ms -= inMs(std::max<Nanoseconds>(0, span.end - span.start - longestFreeCall));
            }
        }
        m_trace.hostMs = std::max(0.0, ms) / static_cast<double>(m_steps.size());
    }

    void drawTimeline() {
        const double usual = median(m_trace.stepMs);
        const auto typical =
            std::ranges::min_element(m_trace.stepMs, {}, [&](double ms) { return std::abs(ms - usual); });
        TimelineDrawing drawing(m_steps[typical - m_trace.stepMs.begin()]);
        for (const auto& [id, thread] : m_events.threads) {
            for (std::int32_t index = 0; !m_trace.isOfCpu && index < std::ssize(thread.spans); ++index) {
                const HostSpan& span = thread.spans[index];
                if (!drawing.shows(span.start, span.end))
                    continue;
                const SpanPlace op = HostIndex::outermostOperator({&thread, index});
                if (op.index == index || (!op && span.kind == SpanKind::RuntimeCall && span.waitsForGpu))
                    drawing.add("Host", span.start, span.end,
                                {.part = StepPart::Idle, .name = hostText(span.name), .op = hostText(span.name)});
            }
        }
        for (const Work& work : m_work) {
            if (drawing.shows(work.start, work.end))
                drawing.add((m_trace.isOfCpu ? "Thread " : "Stream ") + text(work.lane), work.start, work.end,
                            {.part = work.part, .name = workText(work.name), .op = m_trace.rows[work.row].op});
        }
        m_trace.timeline = std::move(drawing).finish();
    }

    /// The profiler drops GPU records when its buffers fill, and those kernels would seem not to have run.
    void lookForLostKernels() {
        const auto isLaunch = [&](const HostSpan& span) {
            return span.kind == SpanKind::RuntimeCall && stepAt(span.start) >= 0 &&
                   m_events.texts[span.name].find("LaunchKernel") != std::string::npos;
        };
        qint64 launches = 0;
        for (const auto& [id, thread] : m_events.threads)
            launches += std::ranges::count_if(thread.spans, isLaunch);
        const qint64 lost =
            launches - std::ranges::count_if(m_work, [&](const Work& work) {
                return stepAt(work.launched) >= 0 &&
                       (work.isKernel || (work.launch && isLaunch(work.launch.thread->spans[work.launch.index])));
            });
        if (!m_trace.isOfCpu && lost > launches / 20) {
            m_trace.missesGpu = true;
            m_trace.notes << QString("%1 of %2 launches have no kernel, so the profiler may have lost records.")
                                 .arg(lost)
                                 .arg(launches);
        }
    }

    TraceEvents& m_events;
    HostIndex m_host;
    std::vector<QString> m_names;
    std::unordered_map<TextId, QString> m_hostNames;
    std::unordered_map<TextId, StepPart> m_parts;
    std::deque<Work> m_work;
    std::vector<StepWindow> m_steps;
    std::map<Site, std::int32_t> m_rows;
    Trace m_trace;
};

} // namespace

Trace reduce(TraceEvents events) {
    return Reduction(events).run();
}

} // namespace nightjar::tracing

#include "models/readers/traces/trace.h"

#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/readers/traces/kernel_names.h"

#include <QDataStream>
#include <QHash>
#include <QIODevice>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nightjar {
namespace {

/// Writes or reads, so that the layout is spelt once. A text is written only the first time that it comes up.
template <bool writes>
class TraceArchive {
public:
    explicit TraceArchive(QDataStream& stream) : m_stream(stream) { stream.setVersion(QDataStream::Qt_6_0); }

    template <typename... Values>
    void operator()(Values&... values) {
        (pass(values), ...);
    }

private:
    void pass(TraceRow& row) {
        (*this)(row.part, row.name, row.op, row.scope, row.shapes, row.types, row.followsOp, row.shares);
    }
    void pass(StepShare& share) { (*this)(share.step, share.calls, share.runMs, share.exposedMs); }
    void pass(KernelTotal& kernel) { (*this)(kernel.name, kernel.calls, kernel.totalMs); }
    void pass(TimelineBar& bar) { (*this)(bar.lane, bar.startMs, bar.lengthMs, bar.part, bar.name, bar.op); }
    void pass(Trace& trace) {
        (*this)(trace.format, trace.device, trace.rank, trace.isOfCpu, trace.missesGpu, trace.markedSteps,
                trace.hadWarmUp, trace.stepMs, trace.hostMs, trace.rows, trace.kernels, trace.timeline.lengthMs,
                trace.timeline.lanes, trace.timeline.bars, trace.notes);
        if (writes ? trace.worldSize > 0 : !m_stream.atEnd())
            pass(trace.worldSize);
    }

    template <typename Value>
        requires std::is_arithmetic_v<Value>
    void pass(Value& value) {
        transfer(value);
        require(std::isfinite(static_cast<double>(value)));
    }

    template <typename Enum>
        requires std::is_enum_v<Enum>
    void pass(Enum& value) {
        auto number = static_cast<quint8>(value);
        transfer(number);
        require(number < EnumNames<Enum>::names.size());
        value = static_cast<Enum>(number);
    }

    void pass(QString& text) {
        auto number = m_numbers.value(text, static_cast<qint32>(m_texts.size()));
        transfer(number);
        require(number >= 0 && number <= m_texts.size());
        if (number == m_texts.size()) {
            QByteArray bytes = text.toUtf8();
            transfer(bytes);
            m_texts << QString::fromUtf8(bytes);
            m_numbers.insert(m_texts.last(), number);
        }
        text = m_texts[number];
    }

    template <typename List>
        requires requires(List list) { list.emplace_back(); }
    void pass(List& list) {
        auto size = static_cast<qint32>(list.size());
        transfer(size);
        for (qint32 index = 0; index < size; ++index)
            pass(writes ? list[index] : list.emplace_back());
    }

    template <typename Value>
    void transfer(Value& value) {
        if constexpr (writes)
            m_stream << value;
        else
            m_stream >> value;
        require(m_stream.status() == QDataStream::Ok);
    }

    static void require(bool holds) {
        if (!holds)
            throw InputError("a stored trace is damaged");
    }

    QDataStream& m_stream;
    QStringList m_texts;
    QHash<QString, qint32> m_numbers;
};

qint64 launchesIn(const Trace& trace) {
    return std::accumulate(trace.kernels.begin(), trace.kernels.end(), qint64{0},
                           [](qint64 sum, const KernelTotal& kernel) { return sum + kernel.calls; });
}

} // namespace

Trace traceOfTotals(TraceFormat format, std::vector<KernelTotal> kernels) {
    if (kernels.empty())
        throw InputError("the table lists no kernels");
    std::ranges::stable_sort(kernels, std::greater(), &KernelTotal::totalMs);
    Trace trace{.format = format, .stepMs = {0}};
    for (const KernelTotal& kernel : kernels) {
        trace.stepMs.front() += kernel.totalMs;
        trace.rows.push_back({.part = partOfKernel(kernel.name),
                              .name = kernel.name,
                              .shares = {{0, static_cast<double>(kernel.calls), kernel.totalMs, kernel.totalMs}}});
    }
    trace.kernels = std::move(kernels);
    return trace;
}

Profile profileOf(const QString& label, std::vector<Trace> traces) {
    const auto quality = [](const Trace& trace) { return std::pair(trace.isOfCpu, trace.format); };
    const auto best = quality(*std::ranges::min_element(traces, {}, quality));
    std::erase_if(traces, [&](const Trace& trace) { return quality(trace) != best; });
    // Among equals the last is kept, since a later cycle of the profiler is further from the start-up.
    std::ranges::reverse(traces);
    std::ranges::stable_sort(traces, {}, [](const Trace& trace) {
        return std::tuple(trace.rank, trace.rank < 0 ? trace.source : QString(), -launchesIn(trace));
    });

    Profile profile{label};
    QStringList unused;
    for (Trace& trace : traces) {
        if (trace.rank >= 0 && !profile.ranks.empty() && profile.ranks.back()->rank == trace.rank)
            unused << trace.source.section('/', -1);
        else
            profile.ranks.push_back(std::make_shared<const Trace>(std::move(trace)));
    }
    if (!unused.isEmpty())
        profile.notes << "A rank has several traces. These are left out: " + listedBriefly(unused) + '.';
    return profile;
}

QByteArray packTrace(const Trace& trace) {
    QByteArray bytes;
    QDataStream stream(&bytes, QIODevice::WriteOnly);
    Trace copy = trace;
    TraceArchive<true>{stream}(copy);
    return qCompress(bytes);
}

Trace unpackTrace(const QByteArray& packed) {
    QDataStream stream(qUncompress(packed));
    Trace trace;
    TraceArchive<false>{stream}(trace);
    const auto isOfAStep = [&](const StepShare& share) {
        return share.step >= 0 && share.step < std::ssize(trace.stepMs);
    };
    const auto isInALane = [&](const TimelineBar& bar) {
        return bar.lane >= 0 && bar.lane < trace.timeline.lanes.size();
    };
    if (trace.stepMs.empty() || !std::ranges::all_of(trace.timeline.bars, isInALane) ||
        !std::ranges::all_of(trace.rows,
                             [&](const TraceRow& row) { return std::ranges::all_of(row.shares, isOfAStep); }))
        throw InputError("a stored trace is damaged");
    return trace;
}

} // namespace nightjar

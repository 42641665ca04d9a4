#pragma once

#include "runner/base/launch.cuh"

namespace nightjar::runner {

/// The moment at which the default stream reaches a point of its queue.
class GpuTimestamp {
public:
    GpuTimestamp() { check_gpu(VENDOR(EventCreate)(&m_event), "make an event"); }
    GpuTimestamp(const GpuTimestamp&) = delete;
    GpuTimestamp& operator=(const GpuTimestamp&) = delete;
    ~GpuTimestamp() { static_cast<void>(VENDOR(EventDestroy)(m_event)); }

    void record() { check_gpu(VENDOR(EventRecord)(m_event, nullptr), "record an event"); }

    /// Waits for this one.
    double ms_since(const GpuTimestamp& earlier) const {
        float elapsed = 0;
        check_gpu(VENDOR(EventSynchronize)(m_event), "finish the queued work");
        check_gpu(VENDOR(EventElapsedTime)(&elapsed, earlier.m_event, m_event), "read an event's time");
        return elapsed;
    }

private:
    VENDOR(Event_t) m_event = nullptr;
};

} // namespace nightjar::runner

#pragma once

#include "runner/base/launch.cuh"

namespace nightjar::runner {

/// A stream that waits for the default one, and is waited for, only when told to.
class SideStream {
public:
    SideStream() {
        check_gpu(VENDOR(StreamCreateWithFlags)(&m_stream, VENDOR(StreamNonBlocking)), "make a stream");
        if (const auto status = VENDOR(EventCreateWithFlags)(&m_mark, VENDOR(EventDisableTiming));
            status != VENDOR(Success)) {
            static_cast<void>(VENDOR(StreamDestroy)(m_stream));
            check_gpu(status, "make an event");
        }
    }
    SideStream(const SideStream&) = delete;
    SideStream& operator=(const SideStream&) = delete;
    ~SideStream() {
        static_cast<void>(VENDOR(EventDestroy)(m_mark));
        static_cast<void>(VENDOR(StreamDestroy)(m_stream));
    }

    VENDOR(Stream_t) get() const { return m_stream; }
    void wait_for_default() { order(nullptr, m_stream); }
    void make_default_wait() { order(m_stream, nullptr); }

private:
    void order(VENDOR(Stream_t) first, VENDOR(Stream_t) second) {
        check_gpu(VENDOR(EventRecord)(m_mark, first), "record an event");
        check_gpu(VENDOR(StreamWaitEvent)(second, m_mark, 0), "wait for an event");
    }

    VENDOR(Stream_t) m_stream = nullptr;
    VENDOR(Event_t) m_mark = nullptr;
};

} // namespace nightjar::runner

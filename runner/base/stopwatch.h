#pragma once

#include <chrono>

namespace nightjar::runner {

/// Host time since construction. The nightly's times are host clock readings too.
class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - m_start).count(); }
    double milliseconds() const { return seconds() * 1000; }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point m_start = Clock::now();
};

} // namespace nightjar::runner

#pragma once

#include "runner/protocol/messages.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nightjar::runner {

/// Works out which rank is to blame when a run of several hangs or dies. Times count from the launch.
class RankWatch {
public:
    explicit RankWatch(int ranks) : m_last_heard(ranks) {}

    void hear(const Standstill& standstill, double now_sec);
    /// Any line that is no message. A rank that was killed cannot speak, but mpirun and srun name it.
    void overhear(std::string_view line);

    /// A sentence.
    std::string explain_hang(double now_sec) const;
    std::optional<Failure> death() const { return m_death; }

private:
    struct Heard {
        std::int64_t meetings = 0;
        double at_sec = 0;
    };

    std::vector<std::optional<Heard>> m_last_heard;
    std::optional<Failure> m_death;
};

} // namespace nightjar::runner

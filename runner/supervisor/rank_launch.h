#pragma once

#include "runner/protocol/messages.h"
#include "runner/supervisor/child_process.h"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nightjar::runner {

/// Splits at blanks, except within single or double quotes. Nothing is expanded. Throws if a quote is left open.
std::vector<std::string> split_words(std::string_view text);

/// The command that starts several ranks, and the folder that our own mpirun keeps its files in.
class RankLaunch {
public:
    /// An empty `launcher` stands for mpirun on this machine.
    RankLaunch(std::vector<std::string> launcher, int ranks);
    RankLaunch(const RankLaunch&) = delete;
    RankLaunch& operator=(const RankLaunch&) = delete;
    ~RankLaunch();

    /// The worker and its arguments are still to be appended.
    const ChildCommand& command() const { return m_command; }

private:
    void use_local_mpirun();

    ChildCommand m_command;
    std::filesystem::path m_folder;
};

/// Works out which rank is to blame when a run of several hangs or dies. Times count from the launch.
class RankWatch {
public:
    explicit RankWatch(int ranks) : m_last_heard(ranks) {}

    void hear(const Stall& stall, double now_sec);
    /// Any line that is no message. A rank that was killed cannot speak, but mpirun and srun name it.
    void overhear(std::string_view line);

    /// A sentence.
    std::string explain_hang(double now_sec) const;
    std::optional<Failure> death() const { return m_death; }

private:
    struct Heard {
        std::int64_t collectives = 0;
        double at_sec = 0;
    };

    std::vector<std::optional<Heard>> m_last_heard;
    std::optional<Failure> m_death;
};

} // namespace nightjar::runner

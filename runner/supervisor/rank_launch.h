#pragma once

#include "runner/supervisor/child_process.h"

#include <filesystem>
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

} // namespace nightjar::runner

#pragma once

#include "runner/base/file_descriptor.h"
#include "runner/parity/sweep.h"

#include <filesystem>
#include <stdexcept>

namespace nightjar::runner::parity {

/// The folder has something in a sweep's place that this runner did not write.
class ForeignFile : public std::runtime_error {
public:
    explicit ForeignFile(const std::filesystem::path& path);
};

/// A folder with `runs/<setting>/rank-N.json` and `report.json`. Whatever else it holds is left alone.
class SweepFolder {
public:
    /// Makes the folder, and keeps other sweeps out of it. Throws `ForeignFile`, or why it cannot be written.
    explicit SweepFolder(std::filesystem::path path);

    /// The first call removes an earlier sweep, which so outlasts one that cannot start.
    void write_rank_files(const Sweep& sweep, const Launch& launch);
    void write_report(const std::string& report);

private:
    /// In an order in which they can be removed. Throws `ForeignFile`.
    std::vector<std::filesystem::path> earlier_files() const;
    void write(const std::filesystem::path& file, const std::string& json);

    std::filesystem::path m_path;
    FileDescriptor m_lock;
    bool m_cleared = false;
};

} // namespace nightjar::runner::parity

#pragma once

#include "runner/ranks/collectives.h"
#include "runner/ranks/world.h"

#include <memory>

namespace nightjar::runner {

/// The ranks that a launcher started. At most one in a process.
class MpiWorld final : public World {
public:
    MpiWorld();

    int rank() const override { return m_rank; }
    int size() const override { return m_size; }
    std::vector<std::string> exchange(const std::string& mine) override;

    /// Waits for all ranks. Not left to the destructor, where a rank that has failed would wait for ever.
    static void finish();
    /// Of the library that is loaded, such as "Open MPI v4.1.4".
    static std::string version();

private:
    int m_rank = 0;
    int m_size = 1;
};

/// On host memory. An `MpiWorld` must exist.
std::unique_ptr<Collectives> open_mpi_collectives();

} // namespace nightjar::runner

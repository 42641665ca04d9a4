#pragma once

#include "runner/ranks/collectives.h"
#include "runner/ranks/world.h"

#include <memory>

namespace nightjar::runner {

/// The ranks that a launcher started. At most one in a process.
class MpiWorld : public World {
public:
    /// Waits for all ranks. Not left to the destructor, where a rank that has failed would wait for ever.
    virtual void finish() = 0;
    /// Of the library that is loaded, such as "Open MPI v4.1.4".
    virtual std::string version() const = 0;
    /// On host memory.
    virtual std::unique_ptr<Collectives> open_collectives() = 0;
};

/// Loads MPI only now, so that a single rank runs on a machine that has none. Throws if it cannot be loaded.
std::unique_ptr<MpiWorld> join_mpi_world();

/// The one entry of the module nightjar-mpi.so. The caller owns the result.
extern "C" MpiWorld* nightjar_new_mpi_world();

} // namespace nightjar::runner

#pragma once

#include "runner/base/bf16.h"

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace nightjar::runner {

/// The processes that run one cell together. This class itself is a process on its own.
class World {
public:
    World() = default;
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    virtual ~World() = default;

    virtual int rank() const { return 0; }
    virtual int size() const { return 1; }
    /// Gives every rank the text of all, in order of rank. All must call it, and it waits for them.
    virtual std::vector<std::string> exchange(const std::string& mine) { return {mine}; }

    std::vector<std::int64_t> exchange_number(std::int64_t mine) {
        std::vector<std::int64_t> numbers;
        for (const std::string& text : exchange(std::to_string(mine)))
            numbers.push_back(std::stoll(text));
        return numbers;
    }

    void barrier() { exchange({}); }
    bool is_last() const { return rank() + 1 == size(); }
};

/// Where the ranks lie, as one of them sees it.
struct Placement {
    int hosts = 1;
    int ranks_on_host = 1;
    int most_on_one_device = 1; ///< Over all devices, so that every rank draws the same conclusions.
};

/// Operations of all ranks on device memory, queued in order with the device's own. `whole` is one shard for each rank.
class Collectives {
public:
    virtual ~Collectives() = default;

    /// Every rank gets the sum over all.
    virtual void all_reduce(std::span<Bf16> values) = 0;
    virtual void all_gather(std::span<Bf16> whole, std::span<const Bf16> shard) = 0;
    /// Every rank gets its own part of the sum over all.
    virtual void reduce_scatter(std::span<Bf16> shard, std::span<const Bf16> whole) = 0;
};

/// How many collectives this process has entered, counting `World::exchange` and MPI's start and end. All ranks enter
/// the same ones in the same order, so when a run stalls, the others wait for the rank with the lowest count.
inline std::atomic<std::int64_t> collectives_entered{0};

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

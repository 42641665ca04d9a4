#pragma once

#include <cstdint>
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

} // namespace nightjar::runner

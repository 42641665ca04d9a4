#include "tests/runner/parity_model/thread_ranks.h"

#include "runner/backends/backend.h"
#include "runner/backends/buffer.h"

#include <barrier>
#include <future>

namespace nightjar::runner {
namespace {

struct Meeting {
    std::vector<std::string> texts;
    std::barrier<> barrier;
};

class ThreadWorld final : public World, public Collectives {
public:
    ThreadWorld(Device& device, Meeting& meeting, int rank, int first_term)
        : m_device(device), m_meeting(meeting), m_rank(rank), m_first_term(first_term) {}
    /// So that a rank that throws leaves nobody waiting.
    ~ThreadWorld() override { m_meeting.barrier.arrive_and_drop(); }

    int rank() const override { return m_rank; }
    int size() const override { return static_cast<int>(m_meeting.texts.size()); }

    std::vector<std::string> exchange(const std::string& mine) override {
        m_meeting.texts[m_rank] = mine;
        m_meeting.barrier.arrive_and_wait();
        std::vector<std::string> all = m_meeting.texts;
        m_meeting.barrier.arrive_and_wait();
        return all;
    }

    void all_gather(std::span<Bf16> whole, std::span<const Bf16> shard) override {
        std::string mine(shard.size_bytes(), '\0');
        m_device.download(mine.data(), shard.data(), mine.size());
        std::string joined;
        for (const std::string& text : exchange(mine))
            joined += text;
        joined.resize(whole.size_bytes());
        m_device.upload(whole.data(), joined.data(), joined.size());
    }

    void all_reduce(std::span<Bf16> values) override {
        Buffer<Bf16> all(m_device, values.size() * size());
        all_gather(all.span(), values);
        m_device.fill(values, 0);
        for (int step = 0; step < size(); ++step)
            m_device.add(values, all.span().subspan((m_first_term + step) % size() * values.size(), values.size()));
    }

    void reduce_scatter(std::span<Bf16> /*shard*/, std::span<const Bf16> /*whole*/) override {
        throw std::logic_error("thread ranks have no reduce-scatter");
    }

private:
    Device& m_device;
    Meeting& m_meeting;
    int m_rank;
    int m_first_term;
};

} // namespace

void run_thread_ranks(int size, const std::function<void(const ThreadRank&)>& body, int first_term) {
    Meeting meeting{std::vector<std::string>(size), std::barrier<>(size)};
    std::vector<std::future<void>> ranks(size);
    for (int rank = 0; rank < size; ++rank) {
        ranks[rank] = std::async(std::launch::async, [&, rank, device = open_device()] {
            ThreadWorld world(*device, meeting, rank, first_term);
            body({*device, world, world});
        });
    }
    for (std::future<void>& rank : ranks)
        rank.get();
}

} // namespace nightjar::runner

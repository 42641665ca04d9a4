// Results of MPI calls are not looked at: MPI's default handler ends the whole job on an error.

#include "runner/ranks/world.h"

#include <mpi.h>

#include <array>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace nightjar::runner {
namespace {

int mpi_count(std::size_t elements) {
    if (!std::in_range<int>(elements))
        throw std::length_error("a collective is too large for MPI");
    return static_cast<int>(elements);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI_User_function.
void add_bf16(void* addends, void* totals, int* count, MPI_Datatype*) {
    const auto* in = static_cast<const Bf16*>(addends);
    auto* out = static_cast<Bf16*>(totals);
    for (int i = 0; i < *count; ++i)
        out[i] = narrow(widen(out[i]) + widen(in[i]));
}

class MpiCollectives final : public Collectives {
public:
    /// MPI_Finalize frees the operation.
    MpiCollectives() { MPI_Op_create(add_bf16, 1, &m_sum); }

    void all_reduce(std::span<Bf16> values) override {
        ++collectives_entered;
        MPI_Allreduce(MPI_IN_PLACE, values.data(), mpi_count(values.size()), MPI_UINT16_T, m_sum, MPI_COMM_WORLD);
    }

    void all_gather(std::span<Bf16> whole, std::span<const Bf16> shard) override {
        ++collectives_entered;
        const int count = mpi_count(shard.size());
        MPI_Allgather(shard.data(), count, MPI_UINT16_T, whole.data(), count, MPI_UINT16_T, MPI_COMM_WORLD);
    }

    void reduce_scatter(std::span<Bf16> shard, std::span<const Bf16> whole) override {
        ++collectives_entered;
        MPI_Reduce_scatter_block(whole.data(), shard.data(), mpi_count(shard.size()), MPI_UINT16_T, m_sum,
                                 MPI_COMM_WORLD);
    }

private:
    MPI_Op m_sum{};
};

class LaunchedWorld final : public MpiWorld {
public:
    LaunchedWorld();

    int rank() const override { return m_rank; }
    int size() const override { return m_size; }
    std::vector<std::string> exchange(const std::string& mine) override;
    void finish() override;
    std::string version() const override;
    std::unique_ptr<Collectives> open_collectives() override { return std::make_unique<MpiCollectives>(); }

private:
    int m_rank = 0;
    int m_size = 1;
};

LaunchedWorld::LaunchedWorld() {
    ++collectives_entered;
    int provided = 0;
    // The CPU's side streams are threads, though only one calls MPI at a time.
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED)
        throw std::runtime_error("this MPI library cannot be called from several threads in turn");
    MPI_Comm_rank(MPI_COMM_WORLD, &m_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &m_size);
}

std::vector<std::string> LaunchedWorld::exchange(const std::string& mine) {
    ++collectives_entered;
    const int length = mpi_count(mine.size());
    std::vector<int> lengths(m_size);
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(m_size);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string joined(starts.back() + lengths.back(), '\0');
    if (!joined.empty())
        MPI_Allgatherv(mine.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(), MPI_CHAR,
                       MPI_COMM_WORLD);
    std::vector<std::string> texts(m_size);
    for (int rank = 0; rank < m_size; ++rank)
        texts[rank] = joined.substr(starts[rank], lengths[rank]);
    return texts;
}

void LaunchedWorld::finish() {
    ++collectives_entered;
    MPI_Finalize();
}

std::string LaunchedWorld::version() const {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    const std::string all(text.data());
    return all.substr(0, all.find_first_of(",\n"));
}

} // namespace

MpiWorld* nightjar_new_mpi_world() {
    return new LaunchedWorld;
}

} // namespace nightjar::runner

#include "runner/backends/gpu/operations.h"
#include "runner/backends/operations/operation.h"
#include "runner/base/launch.cuh"

namespace nightjar::runner {
namespace {

using operations::fold_width;
using operations::team_size;

/// A thread block. It folds in shared memory, so that the order does not depend on the warp's width.
struct BlockTeam {
    template <typename Body>
    __device__ void each(std::size_t count, Body body) const {
        for (std::size_t i = threadIdx.x; i < count; i += team_size)
            body(i);
        __syncthreads();
    }

    template <typename Fold, typename Term>
    __device__ float reduce(Fold fold, std::size_t count, Term term) const {
        __shared__ float lanes[team_size];
        lanes[threadIdx.x] = operations::fold_lane(fold, threadIdx.x, count, term);
        __syncthreads();
        for (unsigned distance = fold_width / 2; distance > 0; distance /= 2) {
            if (threadIdx.x % fold_width < distance)
                lanes[threadIdx.x] = fold(lanes[threadIdx.x], lanes[threadIdx.x + distance]);
            __syncthreads();
        }
        const float result = operations::fold_groups(fold, lanes);
        __syncthreads(); // The next call writes to the same array.
        return result;
    }
};

template <typename Work>
__global__ void run_items(Work work) {
    work(BlockTeam{}, blockIdx.x);
}

struct Launcher {
    template <typename Work>
    void operator()(const Work& work) const {
        if (work.items() > 0)
            launch_blocks(run_items<Work>, work.items(), team_size, work);
    }
};

} // namespace

void run_on_gpu(const Operation& operation) {
    std::visit(Launcher{}, operation.work);
}

} // namespace nightjar::runner

#include "runner/gemm_bench/gemm_bench.h"
#include "runner/worker/worker.h"

#include <fmt/core.h>

namespace nightjar::runner {

void set_variables(const BenchJob&) {}

void run_job(const BenchJob& job, Rank& rank) {
    const Demand full_scale{.memory_bytes = GemmBenchRecipe::at(Scale::full).memory_bytes()};
    const Scale scale =
        linked_backend() == Backend::cpu && job.scale != Scale::small
            ? rank.settle_scale(Scale::small, full_scale,
                                {"The small shapes ran, because the full ones are too slow on the CPU."})
            : rank.settle_scale(job.scale, full_scale);
    const GemmBenchRecipe recipe = GemmBenchRecipe::at(scale);
    double done = 0;
    for (const GemmShape& shape : recipe.shapes) {
        rank.tell(Progress{fmt::format("M={}, K={}, N={}", shape.m, shape.k, shape.n),
                           done++ / static_cast<double>(recipe.shapes.size())});
        for (const GemmTiming& timing : bench_gemm(rank.device(), shape, recipe, job.seed))
            rank.tell(timing);
    }
}

} // namespace nightjar::runner

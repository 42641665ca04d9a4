#include "runner/backends/default_scale.h"
#include "runner/workloads/catalog.h"

#include <gmock/gmock.h>

namespace nightjar::runner {
namespace {

std::string obstacle_to(std::string_view cell, bool gpu, std::size_t free_gibibytes, int ranks, int on_one_device,
                        std::size_t free_host_gibibytes = 64) {
    return why_full_scale_does_not_fit(find_cell(cell)->full_scale_demand(ranks),
                                       {.gpu = gpu,
                                        .free_bytes = free_gibibytes << 30U,
                                        .free_host_bytes = free_host_gibibytes << 30U,
                                        .cores = 2,
                                        .ranks = ranks,
                                        .placement = {.ranks_on_host = ranks, .most_on_one_device = on_one_device}});
}

TEST(DefaultScale, IsFullWhereMemoryAndAMinuteSuffice) {
    EXPECT_EQ(obstacle_to("llm_determinism::baseline-bf16-24L", true, 12, 1, 1), "");
    EXPECT_EQ(obstacle_to("llm_determinism::baseline-bf16-24L", true, 6, 2, 1), "");
    EXPECT_EQ(obstacle_to("training_fsdp_8gpu", false, 8, 8, 8), "");
    EXPECT_EQ(obstacle_to("race_8gpu", true, 8, 8, 8), "");
}

TEST(DefaultScale, OnAGpuHeedsTheHostsMemoryToo) {
    EXPECT_EQ(obstacle_to("llm_determinism::baseline-bf16-24L", true, 80, 2, 1, 2), "");
    EXPECT_THAT(obstacle_to("llm_determinism::baseline-bf16-24L", true, 80, 8, 1, 2),
                testing::HasSubstr("of the host's memory and 2.00 GiB are free"));
}

TEST(DefaultScale, SaysWhatIsLacking) {
    using testing::HasSubstr;
    EXPECT_THAT(obstacle_to("llm_determinism::baseline-bf16-24L", true, 6, 1, 1), HasSubstr("6.00 GiB are free"));
    EXPECT_THAT(obstacle_to("llm_determinism::baseline-bf16-24L", true, 80, 2, 2), HasSubstr("would take"));
    EXPECT_THAT(obstacle_to("llm_determinism::bf16-12L", false, 80, 2, 2), HasSubstr("would take"));
}

} // namespace
} // namespace nightjar::runner

#include "runner/supervisor/rank_launch.h"

#include <gmock/gmock.h>

namespace nightjar::runner {
namespace {

TEST(RankWatch, BlamesOnlyARankThatTheOthersWaitFor) {
    using testing::HasSubstr;
    RankWatch watch(3);
    EXPECT_THAT(watch.explain_hang(1), HasSubstr("longer --timeout"));
    for (const int rank : {0, 1, 2, 7})
        watch.hear({rank, 5}, 2);
    EXPECT_THAT(watch.explain_hang(2), HasSubstr("same point"));
    watch.hear({0, 6}, 2.5);
    watch.hear({2, 6}, 2.5);
    EXPECT_THAT(watch.explain_hang(2.5), HasSubstr("that rank 1 never reached"));
    watch.hear({0, 6}, 9);
    watch.hear({1, 5}, 9);
    EXPECT_THAT(watch.explain_hang(9), HasSubstr("rank 2 did not answer"));
}

TEST(RankWatch, LearnsOfADeathFromTheLauncher) {
    for (const char* line : {"mpirun noticed that process rank 3 with PID 0 on node a exited on signal 9 (Killed).",
                             "  Process name: [[4711,1],3]", "srun: error: node7: task 3: Killed"}) {
        RankWatch watch(4);
        watch.overhear("NCCL INFO rank 1 nranks 4");
        EXPECT_FALSE(watch.death());
        watch.overhear(line);
        EXPECT_THAT(watch.death().value_or(Failure{}).message, testing::StartsWith("The worker of rank 3 died."));
    }
}

} // namespace
} // namespace nightjar::runner

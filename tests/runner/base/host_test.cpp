#include "runner/base/host.h"
#include "tests/runner/support/scratch_folder.h"

#include <gtest/gtest.h>

#include <limits>

namespace nightjar::runner {
namespace {

class ControlGroups : public testing::Test {
protected:
    void write(const std::string& path, const std::string& text) const {
        std::filesystem::create_directories((m_root.path() / path).parent_path());
        std::ofstream(m_root / path) << text << '\n';
    }

    std::size_t free_bytes() const { return free_cgroup_bytes(m_root.path()); }

private:
    ScratchFolder m_root;
};

TEST_F(ControlGroups, WithoutAnyNothingIsLimited) {
    EXPECT_EQ(free_bytes(), std::numeric_limits<std::size_t>::max());
}

TEST_F(ControlGroups, InVersion2TheTightestOfNestedGroupsCountsAndTheCacheIsFree) {
    write("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                 "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
    write("proc/self/cgroup", "0::/jobs/job:7/step");
    write("sys/fs/cgroup/jobs/job:7/step/memory.max", "max");
    EXPECT_EQ(free_bytes(), std::numeric_limits<std::size_t>::max());
    write("sys/fs/cgroup/jobs/job:7/memory.max", "5000");
    write("sys/fs/cgroup/jobs/job:7/memory.current", "1000");
    EXPECT_EQ(free_bytes(), 4000U);
    write("sys/fs/cgroup/jobs/memory.max", "9000"); // Higher, but other jobs have taken most of it.
    write("sys/fs/cgroup/jobs/memory.current", "8000");
    write("sys/fs/cgroup/jobs/memory.stat", "anon 7000\nfile 1000\ninactive_file 300\nactive_file 200");
    EXPECT_EQ(free_bytes(), 1500U);
    write("sys/fs/cgroup/jobs/job:7/memory.high", "900");
    EXPECT_EQ(free_bytes(), 0U);
}

TEST_F(ControlGroups, AContainersOwnNamespaceHasItsLimitAtTheTop) {
    write("proc/self/mountinfo", "30 22 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw");
    write("proc/self/cgroup", "0::/");
    write("sys/fs/cgroup/memory.max", "700");
    EXPECT_EQ(free_bytes(), 700U);
}

TEST_F(ControlGroups, InVersion1AContainerMountsOnlyItsOwnPart) {
    write("proc/self/mountinfo", "31 30 0:27 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu\n"
                                 "32 30 0:28 /docker/abc /sys/fs/cgroup/memory ro master:9 - cgroup cgroup rw,memory");
    write("proc/self/cgroup", "5:cpu:/docker/abc\n4:memory:/docker/abc/inner\n0::/");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000");
    write("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000");
    write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 1000");
    write("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "9223372036854771712");
    EXPECT_EQ(free_bytes(), 6000U);
    write("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "2500");
    EXPECT_EQ(free_bytes(), 2500U);
    write("sys/fs/cgroup/memory/inner/memory.stat", "hierarchical_memory_limit 2000");
    EXPECT_EQ(free_bytes(), 2000U);
}

} // namespace
} // namespace nightjar::runner

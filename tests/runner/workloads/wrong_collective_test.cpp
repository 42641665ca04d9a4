// race on rank 0 of two, with the other rank and the collectives played by the test.

#include "runner/backends/cpu/cpu_device.h"
#include "runner/workloads/workload.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace nightjar::runner {
namespace {

struct MirroredWorld : World {
    int size() const override { return 2; }
    std::vector<std::string> exchange(const std::string& mine) override { return {mine, mine}; }
};

struct PlayedCollectives : Collectives {
    void all_reduce(std::span<Bf16>) override { FAIL() << "race has no all-reduce"; }
    void all_gather(std::span<Bf16> whole, std::span<const Bf16> shard) override {
        std::ranges::copy(shard, whole.begin());
        std::ranges::fill(whole.subspan(shard.size()), narrow(1));
    }
    void reduce_scatter(std::span<Bf16> shard, std::span<const Bf16> whole) override {
        std::ranges::transform(whole.first(shard.size()), shard.begin(),
                               [](Bf16 own) { return narrow(widen(own) + 2); });
    }
};

std::string race_failures(Device&& device, Collectives&& collectives) {
    MirroredWorld world;
    const WorkloadContext context{
        .device = device, .world = world, .collectives = &collectives, .job = {}, .scale = Scale::small};
    std::string details;
    for (const Check& check : set_up_race(context)->run_trial().checks)
        details += check.passed ? "" : check.detail;
    return details;
}

TEST(WrongTransfer, NoneIsReportedForRightOnes) {
    EXPECT_EQ(race_failures(CpuDevice(), PlayedCollectives()), "");
}

TEST(WrongTransfer, AllGatherThatSwapsTwoElements) {
    struct Swapping : PlayedCollectives {
        void all_gather(std::span<Bf16> whole, std::span<const Bf16> shard) override {
            PlayedCollectives::all_gather(whole, shard);
            std::swap(whole[7], whole.back());
        }
    };
    EXPECT_EQ(race_failures(CpuDevice(), Swapping()),
              "In iteration 0, element 7 of the shard gathered from rank 0 is 1; expected 0.");
}

TEST(WrongTransfer, ReduceScatterThatLeavesOutARank) {
    struct Forgetful : PlayedCollectives {
        void reduce_scatter(std::span<Bf16> shard, std::span<const Bf16> whole) override {
            std::ranges::copy(whole.first(shard.size()), shard.begin());
        }
    };
    EXPECT_THAT(race_failures(CpuDevice(), Forgetful()),
                testing::HasSubstr("the reduce-scatter's result is 1; expected 3"));
}

TEST(WrongTransfer, CopyThatStopsShort) {
    struct Short : CpuDevice {
        void upload_pinned(std::span<Bf16> out, const Bf16* pinned) override {
            CpuDevice::upload_pinned(out.first(out.size() - 1), pinned);
        }
    };
    EXPECT_THAT(race_failures(Short(), PlayedCollectives()),
                testing::HasSubstr("element 39999 of the copy from the host"));
}

TEST(Overlap, RaceHasACopyACollectiveAndComputeUnderWayAtOnce) {
    // The first of each kind waits until all three have begun, which one after another they never would.
    struct Meeting {
        std::atomic<int> arrived = 0;
        std::atomic<int> met = 0;
        void attend(bool& attended) {
            if (std::exchange(attended, true))
                return;
            ++arrived;
            for (int attempt = 0; arrived < 3 && attempt < 20'000; ++attempt)
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            met += arrived == 3 ? 1 : 0;
        }
    };
    struct MeetingDevice : CpuDevice {
        explicit MeetingDevice(Meeting& place) : meeting(place) {}
        void upload_pinned(std::span<Bf16> out, const Bf16* pinned) override {
            meeting.attend(copied);
            CpuDevice::upload_pinned(out, pinned);
        }
        void matmul(const Matmul& product) override {
            meeting.attend(multiplied);
            CpuDevice::matmul(product);
        }
        Meeting& meeting;
        bool copied = false;
        bool multiplied = false;
    };
    struct MeetingCollectives : PlayedCollectives {
        explicit MeetingCollectives(Meeting& place) : meeting(place) {}
        void all_gather(std::span<Bf16> whole, std::span<const Bf16> shard) override {
            meeting.attend(gathered);
            PlayedCollectives::all_gather(whole, shard);
        }
        Meeting& meeting;
        bool gathered = false;
    };
    Meeting meeting;
    EXPECT_EQ(race_failures(MeetingDevice(meeting), MeetingCollectives(meeting)), "");
    EXPECT_EQ(meeting.met, 3);
}

} // namespace
} // namespace nightjar::runner

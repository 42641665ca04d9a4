// Ranks with one deliberate mistake, which the ffn check must expose in the right cells.

#include "runner/kernel_checks/kernel_check.h"
#include "tests/runner/kernel_checks/recorded_cases.h"
#include "tests/runner/kernel_checks/wrong_devices.h"
#include "tests/runner/parity_model/thread_ranks.h"

#include <gmock/gmock.h>

namespace nightjar::runner {
namespace {

template <typename WrongDevice>
auto ffn_failures(int ranks) {
    std::map<std::string, std::vector<std::string>> failures;
    run_thread_ranks(ranks, [&](const ThreadRank& own) {
        RecordedCases cases;
        WrongDevice device;
        if constexpr (requires { device.cases; })
            device.cases = &cases;
        cases.run(check_ffn, device, {{{"leaf", std::string("32")}}}, own.world, &own.collectives);
        if (own.world.rank() == 0)
            failures = cases.with_outcome(CaseOutcome::fail);
    });
    return failures;
}

auto only_in(const std::string& section, const std::vector<std::string>& names) {
    return testing::ElementsAre(testing::Pair(section, names));
}

TEST(WrongLayer, CollectivesThatFoldFromTheLeft) {
    EXPECT_THAT(ffn_failures<LeftFoldingDevice>(4),
                only_in("Ablation matrix",
                        {"disable_split_k on, TP 4, CP 1, SP off", "disable_split_k on, TP 4, CP 1, SP on"}));
}

/// At CP 2, makes a weight gradient from each rank's tokens and adds the two.
struct LocalGradientDevice : CpuDevice {
    const RecordedCases* cases = nullptr;

    TreeGemmLaunch tree_gemm(const TreeGemm& product) override {
        if (!product.transpose_a || cases->stage().find("CP 2") == std::string::npos)
            return CpuDevice::tree_gemm(product);
        TreeGemm half = product;
        half.k /= 2;
        CpuDevice::tree_gemm(half);
        std::vector<Bf16> second(static_cast<std::size_t>(product.m) * product.n);
        half.a.data += std::ptrdiff_t{half.k} * half.a.row_stride;
        half.b.data += std::ptrdiff_t{half.k} * half.b.row_stride;
        half.c.data = second.data();
        TreeGemmLaunch launch = CpuDevice::tree_gemm(half);
        add({product.c.data, second.size()}, second);
        return launch;
    }
};

TEST(WrongLayer, ContextRanksThatSumTheirOwnWeightGradients) {
    EXPECT_THAT(ffn_failures<LocalGradientDevice>(2),
                only_in("Ablation matrix", {"disable_split_k on, TP 1, CP 2, SP off"}));
}

struct InflatingDevice : CpuDevice {
    void swiglu_backward(std::span<Bf16> gate, std::span<Bf16> up, std::span<const Bf16> out_gradient) override {
        CpuDevice::swiglu_backward(gate, up, out_gradient);
        scale(up, 1.02F);
    }
};

TEST(WrongLayer, AGradientThatIsEquallyWrongInEveryCell) {
    EXPECT_THAT(ffn_failures<InflatingDevice>(2), only_in("One rank against FP64", {"disable_split_k on"}));
}

} // namespace
} // namespace nightjar::runner

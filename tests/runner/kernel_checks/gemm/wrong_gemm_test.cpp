// Devices with one deliberately wrong kernel, which the gemm check must expose in the right section.

#include "runner/kernel_checks/kernel_check.h"
#include "tests/runner/kernel_checks/recorded_cases.h"
#include "tests/runner/kernel_checks/wrong_devices.h"

#include <gmock/gmock.h>

namespace nightjar::runner {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Key;
using testing::Pair;

RecordedCases gemm_cases(Device& device) {
    World alone;
    RecordedCases cases;
    cases.run(check_gemm, device, {{{"leaf", std::string("wide")}}}, alone);
    return cases;
}

/// Changes each product before it runs.
struct EditingDevice : CpuDevice {
    explicit EditingDevice(std::function<void(TreeGemm&)> change) : edit(std::move(change)) {}

    TreeGemmLaunch tree_gemm(const TreeGemm& product) override {
        TreeGemm changed = product;
        edit(changed);
        return CpuDevice::tree_gemm(changed);
    }

    std::function<void(TreeGemm&)> edit;
};

auto failures_with(std::function<void(TreeGemm&)> change) {
    EditingDevice device(std::move(change));
    return gemm_cases(device).with_outcome(CaseOutcome::fail);
}

TEST(WrongGemm, AMergeFromLeftToRight) {
    LeftFoldingDevice device;
    const auto at_4_or_8 = testing::AllOf(testing::SizeIs(6), testing::Each(testing::ContainsRegex("TP [48]$")));
    EXPECT_THAT(gemm_cases(device).with_outcome(CaseOutcome::fail), ElementsAre(Pair("TP invariance", at_4_or_8)));
}

TEST(WrongGemm, AnotherTreeForASingleRow) {
    EXPECT_THAT(failures_with([](TreeGemm& product) { product.leaf_width *= product.m == 1 ? 2 : 1; }),
                ElementsAre(Pair("Batch invariance", testing::Each(testing::EndsWith("alone")))));
}

TEST(WrongGemm, AnotherTreeForTransposedWeights) {
    EXPECT_THAT(failures_with([](TreeGemm& product) { product.leaf_width *= product.transpose_b ? 2 : 1; }),
                ElementsAre(Key("Storage and paths")));
}

TEST(WrongGemm, ATreeThatChangesInTheFourthLaunch) {
    int launches = 0;
    EXPECT_THAT(failures_with([&](TreeGemm& product) { product.leaf_width *= ++launches == 4 ? 2 : 1; }),
                ElementsAre(Key("Repeatability")));
}

TEST(WrongGemm, ALastColumnThatIsNeverWritten) { // It holds the same bits every time.
    EXPECT_THAT(failures_with([](TreeGemm& product) { --product.n; }), Contains(Key("Repeatability")));
}

TEST(WrongGemm, ADroppedLastTerm) { // The error bound has room for it; the exact rerun has none.
    EXPECT_THAT(failures_with([](TreeGemm& product) { --product.k; }), Contains(Key("Accuracy")));
}

TEST(WrongGemm, AWritePastTheEnd) {
    int launches = 0;
    EXPECT_THAT(failures_with([&](TreeGemm& product) {
                    if (++launches == 1)
                        product.c.data[std::ptrdiff_t{product.m} * product.n] = Bf16{0};
                }),
                ElementsAre(Key("Repeatability")));
}

TEST(WrongGemm, AControlThatCannotDifferGivesNoVerdict) {
    struct : CpuDevice { // With such weights every order gives zero.
        void run(const Operation& operation) override {
            const auto* draw = std::get_if<operations::DrawNormal>(&operation.work);
            if (draw == nullptr || draw->deviation == 1)
                CpuDevice::run(operation);
        }
    } device;
    const RecordedCases cases = gemm_cases(device);
    EXPECT_THAT(cases.with_outcome(CaseOutcome::fail), testing::IsEmpty());
    EXPECT_THAT(cases.with_outcome(CaseOutcome::inconclusive),
                ElementsAre(Pair("Control: left fold", testing::SizeIs(2))));
}

TEST(WrongGemm, AVendorThatDependsOnTheBatchIsDiagnosedAndNoFailure) {
    struct : CpuDevice {
        void matmul(const Matmul& product) override {
            Matmul shortened = product;
            shortened.k -= product.m == 1 ? 32 : 0;
            CpuDevice::matmul(shortened);
        }
    } device;
    const RecordedCases cases = gemm_cases(device);
    EXPECT_THAT(cases.with_outcome(CaseOutcome::fail), testing::IsEmpty());
    const Case& single_row = cases.sections().back().cases.at(1);
    EXPECT_EQ(single_row.outcome, CaseOutcome::observed);
    EXPECT_THAT(single_row.diagnosis_json, testing::HasSubstr(R"("verdict":"defect","suspect":"first")"));
}

} // namespace
} // namespace nightjar::runner

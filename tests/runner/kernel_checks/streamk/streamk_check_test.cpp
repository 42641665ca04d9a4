#include "runner/kernel_checks/streamk/streamk_check.h"
#include "tests/runner/kernel_checks/quantised/quantised_test.h"

namespace nightjar::runner::streamk {
namespace {

using quantised::ScaleLayout;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::size_t off_section = 1;
constexpr std::size_t ordered_section = 1;
constexpr std::size_t atomic_section = 2;

class StreamKCheck : public quantised::QuantisedTest {
protected:
    void run_with(const Kernel& kernel, bool disable_stream_k = false) {
        run_check([&](const KernelCheckContext& context) { return check_streamk_kernel(context, kernel); },
                  {{{"disable_stream_k", disable_stream_k}}});
    }

    /// Nothing races: every path adds in order. A launch for which `rounds_otherwise` holds cuts K elsewhere, which is
    /// harmless and changes bits, and hides that it did.
    void run_without_races(const std::function<bool(ScaleLayout, Load)>& rounds_otherwise) {
        run_with([&](Variant variant, Launch launch, Load load) {
            const Tuning asked{variant.reduction, launch.stripes};
            if (rounds_otherwise(variant.layout, load))
                launch.stripes.blocks = launch.stripes.tiles * 2;
            launch_kernel({Reduction::ordered, variant.layout}, launch, Load::quiet);
            const std::vector<int> slices = asked.slices_per_tile();
            device().upload(launch.locks, slices.data(), slices.size() * sizeof(int));
            change(launch.telemetry, [&](Telemetry& telemetry) { telemetry.compiled = variant; });
        });
    }

    const Case& packing(std::size_t section) const { return case_named(section, "packed against unpacked"); }
};

TEST_F(StreamKCheck, PassesWhateverTheRaceDoes) {
    const nlohmann::json artifact = artifact_of(small_check("streamk"), 0);
    EXPECT_EQ(artifact["verdict"], "pass");
    const nlohmann::json ordered = artifact["sections"].at(ordered_section)["cases"];
    EXPECT_EQ(ordered.back()["diagnosis"]["verdict"], "identical");
    const nlohmann::json log = ordered.front()["launch"];
    EXPECT_NE(log.at("unpacked: first output at"), log.at("packed: first output at"));
    EXPECT_EQ(artifact["sections"].at(atomic_section)["cases"].back()["outcome"], "observed");
}

TEST_F(StreamKCheck, APassWithStreamKOffCoversStorageOnly) {
    const nlohmann::json artifact = artifact_of(small_check("streamk", {"--disable-stream-k"}), 0);
    EXPECT_EQ(artifact["verdict"], "pass");
    EXPECT_THAT(artifact["reason"].get<std::string>(), HasSubstr("storage only"));
    EXPECT_THAT(artifact["covers"].get<std::string>(), HasSubstr("storage only"));
    EXPECT_EQ(artifact["sections"].at(off_section)["cases"][0]["launch"].at("packed: slices per tile"), "1");
}

TEST_F(StreamKCheck, AnInjectedBitFlipFails) {
    for (const Arguments& more : {Arguments{"--inject", "bitflip"}, {"--inject", "bitflip", "--disable-stream-k"}}) {
        const nlohmann::json artifact = artifact_of(small_check("streamk", more), 1);
        EXPECT_EQ(artifact["sections"][1]["cases"].back()["outcome"], "fail");
    }
}

TEST_F(StreamKCheck, AnUnstableUnpackedArmGivesNoVerdictOnPacking) {
    run_without_races([](ScaleLayout, Load load) { return load == Load::competing; });
    EXPECT_THAT(failures_in(atomic_section), IsEmpty());
    EXPECT_THAT(packing(atomic_section).detail, HasSubstr("no verdict on packing"));
    EXPECT_THAT(failures_in(ordered_section), testing::ElementsAre("unpacked scales repeat", "packed scales repeat"));
    EXPECT_EQ(packing(ordered_section).outcome, CaseOutcome::inconclusive);
}

TEST_F(StreamKCheck, AnUnstablePackedArmFailsOnlyWhereNothingRaces) {
    run_without_races(
        [](ScaleLayout layout, Load load) { return layout == ScaleLayout::packed && load == Load::competing; });
    EXPECT_THAT(failures_in(atomic_section), IsEmpty());
    EXPECT_THAT(packing(atomic_section).detail, StartsWith("Packed arm unstable"));
    EXPECT_EQ(packing(ordered_section).outcome, CaseOutcome::fail);
}

TEST_F(StreamKCheck, StableButDifferentFailsOnlyWhereNothingRaces) {
    run_without_races([](ScaleLayout layout, Load) { return layout == ScaleLayout::packed; });
    EXPECT_THAT(failures_in(atomic_section), IsEmpty());
    EXPECT_THAT(packing(atomic_section).detail, StartsWith("Stable but different"));
    EXPECT_THAT(failures_in(ordered_section), testing::ElementsAre("packed against unpacked"));
}

TEST_F(StreamKCheck, AStableRaceIsEvidenceAndNotProof) {
    run_without_races([](ScaleLayout, Load) { return false; });
    EXPECT_EQ(packing(ordered_section).outcome, CaseOutcome::pass);
    EXPECT_EQ(packing(atomic_section).outcome, CaseOutcome::observed);
    EXPECT_THAT(packing(atomic_section).detail, HasSubstr("evidence and not proof"));
}

TEST_F(StreamKCheck, NoticesStreamKStayingOnEvenIfTheKernelDeniesIt) {
    run_with(
        [&](Variant variant, Launch launch, Load) {
            launch.stripes.blocks *= 2;
            launch_kernel({Reduction::ordered, variant.layout}, launch, Load::quiet);
            change(launch.telemetry, [&](Telemetry& telemetry) { telemetry.compiled = variant; });
        },
        true);
    EXPECT_THAT(failures_in(off_section), testing::Contains("Stream-K is off"));
}

TEST_F(StreamKCheck, NoticesTheFirstOutputBeingOverwritten) {
    Bf16* unpacked = nullptr;
    run_with(
        [&](Variant variant, const Launch& launch, Load load) {
            launch_kernel(variant, launch, Load::quiet);
            if (variant.layout == ScaleLayout::unpacked)
                unpacked = launch.out;
            else if (load == Load::competing)
                change(unpacked, [](Bf16& value) { value.bits ^= 1U; });
        },
        true);
    EXPECT_THAT(failures_in(off_section), testing::ElementsAre("outputs are apart"));
}

TEST_F(StreamKCheck, AProvedDefectFailsEvenWithAtomicAdds) {
    run_with([&](Variant variant, const Launch& launch, Load) {
        launch_kernel(variant, launch, Load::quiet);
        if (variant.reduction == Reduction::atomic)
            change(launch.out, [](Bf16& value) { value = narrow(widen(value) + 0.125F); });
    });
    EXPECT_THAT(failures_in(ordered_section), IsEmpty());
    EXPECT_THAT(failures_in(atomic_section), testing::Contains("unpacked scales against FP64"));
}

} // namespace
} // namespace nightjar::runner::streamk

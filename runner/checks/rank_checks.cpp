#include "runner/checks/rank_checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace nightjar::runner {
namespace {

struct EarliestFinding {
    std::size_t rank;
    std::size_t index;
    int ranks_with_one;
};

/// `index` is `none` on a rank that found nothing.
EarliestFinding earliest_finding(World& world, std::size_t index, std::size_t none) {
    const auto indices = world.exchange_number(static_cast<std::int64_t>(index));
    const auto earliest = std::ranges::min_element(indices);
    return {static_cast<std::size_t>(earliest - indices.begin()), static_cast<std::size_t>(*earliest),
            world.size() - static_cast<int>(std::ranges::count(indices, static_cast<std::int64_t>(none)))};
}

} // namespace

Check check_finite(World& world, const LedgerPage& page) {
    const auto own = std::ranges::find_if(page, [](const LedgerEntry& entry) { return entry.scan.non_finite > 0; });
    const auto [rank, index, ranks] = earliest_finding(world, own - page.begin(), page.size());
    return {.name = "finite values",
            .passed = ranks == 0,
            .detail = ranks == 0 ? fmt::format("No rank has a NaN or an infinity in its {} tensors.", page.size())
                                 : fmt::format("A NaN or an infinity appears first on rank {}, in {}.", rank,
                                               page[index].label),
            .fault = Fault::non_finite};
}

PageComparison compare_pages(World& world, std::string name, std::string_view subject, const LedgerPage& first,
                             const LedgerPage& second) {
    const auto [rank, index, ranks] = earliest_finding(world, first_difference(first, second), first.size());
    Check check{.name = std::move(name), .passed = ranks == 0, .detail = {}, .fault = Fault::divergence};
    if (check.passed) {
        check.detail = fmt::format("{} agree in all {} checksums on every rank.", subject, first.size());
    } else {
        const std::string own = fmt::format("{} and then {}", first[index].scan.checksum, second[index].scan.checksum);
        check.detail =
            fmt::format("{} differ first on rank {}, in {}: the checksum was {}. Ranks with a difference: {} of {}.",
                        subject, rank, second[index].label, world.exchange(own)[rank], ranks, world.size());
    }
    return {check, ranks};
}

double joint_fingerprint(World& world, const Fingerprint& mine) {
    Fingerprint joint;
    for (const std::int64_t part : world.exchange_number(mine.value()))
        joint.add(part);
    return joint.value();
}

} // namespace nightjar::runner

#include "runner/workloads/tensor_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace nightjar::runner {

TensorScan* TensorLog::add_entry(std::string label) {
    if (m_records.size() == m_scans.span().size())
        throw std::length_error("the log of tensors is full");
    m_records.push_back({std::move(label), {}});
    return m_scans.span().data() + m_records.size() - 1;
}

void TensorLog::record(std::string label, std::span<const Bf16> values) {
    TensorScan* total = add_entry(std::move(label));
    if (!values.empty())
        m_device.scan_into(total, values);
}

void TensorLog::record(std::string label, float value) {
    add_entry(std::move(label));
    m_records.back().scan = {std::bit_cast<std::int32_t>(value), std::isfinite(value) ? 0 : 1,
                             std::bit_cast<std::uint32_t>(value)};
}

TensorRecords TensorLog::take() {
    const std::vector<TensorScan> scans = m_scans.download();
    for (std::size_t i = 0; i < m_records.size(); ++i) {
        m_records[i].scan.checksum += scans[i].checksum;
        m_records[i].scan.non_finite += scans[i].non_finite;
        m_records[i].scan.hash += scans[i].hash;
    }
    m_scans.upload(std::vector<TensorScan>(scans.size()));
    return std::exchange(m_records, {});
}

std::string describe_change(const TensorScan& before, const TensorScan& after) {
    return fmt::format("from hash {:016x} (checksum {}) to hash {:016x} (checksum {})", before.hash, before.checksum,
                       after.hash, after.checksum);
}

std::size_t first_difference(const TensorRecords& first, const TensorRecords& second) {
    std::size_t index = 0;
    while (index < first.size() && first[index].scan.hash == second.at(index).scan.hash)
        ++index;
    return index;
}

Fingerprint& Fingerprint::add(std::span<const Bf16> host_values) {
    for (const Bf16 element : host_values)
        add(element.bits);
    return *this;
}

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

Check check_finite(World& world, const TensorRecords& records) {
    const auto own = std::ranges::find_if(records, [](const TensorRecord& entry) { return entry.scan.non_finite > 0; });
    const auto [rank, index, ranks] = earliest_finding(world, own - records.begin(), records.size());
    return {.name = "finite values",
            .passed = ranks == 0,
            .detail = ranks == 0 ? fmt::format("No rank has a NaN or an infinity in its {} tensors.", records.size())
                                 : fmt::format("A NaN or an infinity appears first on rank {}, in {}.", rank,
                                               records[index].label),
            .fault = Fault::non_finite};
}

RecordComparison compare_records(World& world, std::string name, std::string_view subject, const TensorRecords& first,
                                 const TensorRecords& second) {
    const auto [rank, index, ranks] = earliest_finding(world, first_difference(first, second), first.size());
    Check check{.name = std::move(name), .passed = ranks == 0, .detail = {}, .fault = Fault::divergence};
    if (check.passed) {
        check.detail = fmt::format("{} agree in all {} hashes on every rank.", subject, first.size());
    } else {
        const std::string own = describe_change(first[index].scan, second[index].scan);
        check.detail =
            fmt::format("{} differ first on rank {}, in {}: it changed {}. Ranks with a difference: {} of {}.", subject,
                        rank, second[index].label, world.exchange(own)[rank], ranks, world.size());
    }
    return {check, ranks};
}

void add_output_metrics(Trial& trial, World& world, const TensorRecords& records, const Fingerprint& start) {
    const auto over_ranks = [&](auto member) {
        Fingerprint own = start;
        for (const TensorRecord& record : records)
            own.add(record.scan.*member);
        Fingerprint joint;
        for (const std::int64_t part : world.exchange_number(own.value()))
            joint.add(part);
        return joint.value();
    };
    trial.metrics["output_checksum"] = over_ranks(&TensorScan::checksum);
    trial.metrics["output_hash"] = over_ranks(&TensorScan::hash);
}

} // namespace nightjar::runner

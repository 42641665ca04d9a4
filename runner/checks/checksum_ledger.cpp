#include "runner/checks/checksum_ledger.h"

#include <bit>
#include <cmath>
#include <utility>

namespace nightjar::runner {

TensorScan* ChecksumLedger::add_entry(std::string label) {
    if (m_page.size() == m_scans.span().size())
        throw std::length_error("the ledger of checksums is full");
    m_page.push_back({std::move(label), {}});
    return m_scans.span().data() + m_page.size() - 1;
}

void ChecksumLedger::record(std::string label, std::span<const Bf16> values) {
    TensorScan* total = add_entry(std::move(label));
    if (!values.empty())
        m_device.scan_into(total, values);
}

void ChecksumLedger::record(std::string label, float value) {
    add_entry(std::move(label));
    m_page.back().scan = {std::bit_cast<std::int32_t>(value), std::isfinite(value) ? 0 : 1};
}

LedgerPage ChecksumLedger::take() {
    const std::vector<TensorScan> scans = m_scans.download();
    for (std::size_t i = 0; i < m_page.size(); ++i) {
        m_page[i].scan.checksum += scans[i].checksum;
        m_page[i].scan.non_finite += scans[i].non_finite;
    }
    m_scans.upload(std::vector<TensorScan>(scans.size()));
    return std::exchange(m_page, {});
}

std::size_t first_difference(const LedgerPage& first, const LedgerPage& second) {
    std::size_t index = 0;
    while (index < first.size() && first[index].scan.checksum == second.at(index).scan.checksum)
        ++index;
    return index;
}

Fingerprint& Fingerprint::add(const LedgerPage& page) {
    for (const LedgerEntry& entry : page)
        add(entry.scan.checksum);
    return *this;
}

Fingerprint& Fingerprint::add(std::span<const Bf16> host_values) {
    for (const Bf16 element : host_values)
        add(element.bits);
    return *this;
}

} // namespace nightjar::runner

#include "runner/backends/fixed_tree.h"

#include "runner/backends/operations/operation.h"

#include <bit>

namespace nightjar::runner {

FixedTree::FixedTree(Device& device, Gather& gather, RankGroup group)
    : m_device(device), m_gather(gather), m_group(group) {
    if (!std::has_single_bit(group.size) || group.size > 8)
        throw std::invalid_argument("the fixed tree takes 1, 2, 4 or 8 ranks, not " + std::to_string(group.size));
    if (group.first + (group.size - 1) * group.stride >= gather.ranks())
        throw std::invalid_argument("the fixed tree's group reaches past the last rank");
}

void FixedTree::all_reduce(Buffer<Bf16>& values) {
    sum_into(values.span(), values, 0);
}

Buffer<Bf16> FixedTree::reduce_scatter(const Buffer<Bf16>& values, std::size_t member) {
    const std::size_t length = values.span().size() / m_group.size;
    Buffer<Bf16> share(m_device, length);
    sum_into(share.span(), values, member * length);
    return share;
}

Buffer<Bf16> FixedTree::all_gather(const Buffer<Bf16>& values) {
    const Buffer<Bf16> all = m_gather(values);
    const std::size_t length = values.span().size();
    Buffer<Bf16> joined(m_device, m_group.size * length);
    for (std::size_t member = 0; member < m_group.size; ++member) {
        m_device.copy(joined.span().subspan(member * length, length),
                      all.span().subspan((m_group.first + member * m_group.stride) * length, length));
    }
    return joined;
}

void FixedTree::sum_into(std::span<Bf16> out, const Buffer<Bf16>& values, std::size_t start) {
    const Buffer<Bf16> all = m_gather(values);
    const std::size_t length = values.span().size();
    m_device.run({operations::TreeSum{.out = out.data(),
                                      .terms = all.data() + m_group.first * length + start,
                                      .term_count = m_group.size,
                                      .term_stride = m_group.stride * length,
                                      .length = out.size()}});
}

} // namespace nightjar::runner

#include "runner/nn/parameters.h"

#include <algorithm>

namespace nightjar::runner {

Slice ParameterUnit::add(std::string tensor_name, int rows, int columns, Initial initial) {
    const Slice slice{size, static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns)};
    tensors.push_back({std::move(tensor_name), slice, initial, columns});
    size += slice.size;
    return slice;
}

Slice ParameterUnit::add_matrix(std::string tensor_name, int outputs, int inputs) {
    return add(std::move(tensor_name), outputs, inputs, Initial::uniform);
}

NormSlices ParameterUnit::add_norm(const std::string& norm_name, int width) {
    return {add(norm_name + ".gain", 1, width, Initial::ones), add(norm_name + ".bias", 1, width, Initial::zeros)};
}

void ParameterUnit::draw(RandomStream& stream, std::span<Bf16> values) const {
    for (const ParameterTensor& tensor : tensors) {
        const auto part = part_of(values, tensor.slice);
        switch (tensor.initial) {
        case Initial::normal: stream.fill_normal(part); break;
        case Initial::uniform: stream.fill_uniform(part, tensor.inputs); break;
        case Initial::ones: std::ranges::fill(part, narrow(1)); break;
        case Initial::zeros: std::ranges::fill(part, narrow(0)); break;
        }
    }
}

std::size_t parameter_count(const ParameterLayout& layout) {
    std::size_t count = 0;
    for (const ParameterUnit& unit : layout)
        count += unit.size;
    return count;
}

std::vector<Parameters::Home> Parameters::plan_homes(const ParameterLayout& layout, int shards) {
    constexpr std::size_t alignment = 8; // 16 bytes, which the fastest kernels need.
    std::vector<Home> homes;
    std::size_t own_end = 0;
    std::size_t resident_end = 0;
    for (const ParameterUnit& unit : layout) {
        const std::size_t shard_size = (unit.size + alignment * shards - 1) / (alignment * shards) * alignment;
        homes.push_back({.own = {own_end, shard_size}, .room = {resident_end, shard_size * shards}});
        own_end += shard_size;
        resident_end += unit.resident ? homes.back().room.size : 0;
    }
    for (std::size_t unit = 0; unit < layout.size(); ++unit) {
        if (!layout[unit].resident)
            homes[unit].room.offset = resident_end;
    }
    return homes;
}

std::size_t Parameters::room_size() const {
    std::size_t size = 1; // A device may refuse to allocate nothing.
    if (m_shards > 1) {
        for (const Home& home : m_homes)
            size = std::max(size, home.room.offset + home.room.size);
    }
    return size;
}

Parameters::Parameters(Device& device, ParameterLayout layout, const Distribution& distribution, std::uint32_t seed)
    : m_device(device),
      m_layout(std::move(layout)),
      m_distribution(distribution),
      m_shards(distribution.sharded ? distribution.ranks : 1),
      m_own_shard(distribution.sharded ? distribution.rank : 0),
      m_homes(plan_homes(m_layout, m_shards)),
      m_weights(device, m_homes.back().own.offset + m_homes.back().own.size),
      m_gradients(device, m_weights.span().size()),
      m_weight_room(device, room_size()),
      m_gradient_room(device, room_size()) {
    RandomStream stream(seed);
    std::vector<Bf16> drawn;
    for (std::size_t unit = 0; unit < m_layout.size(); ++unit) {
        const Home& home = m_homes[unit];
        drawn.resize(m_layout[unit].size);
        m_layout[unit].draw(stream, drawn);
        drawn.resize(home.room.size);
        const auto own = part_of(m_weights.span(), home.own);
        device.upload(own.data(), &drawn[m_own_shard * own.size()], own.size_bytes());
    }
}

std::span<const Bf16> Parameters::gather(std::size_t unit) {
    const auto own = part_of(m_weights.span(), m_homes[unit].own);
    if (m_shards == 1)
        return own;
    const auto whole = part_of(m_weight_room.span(), m_homes[unit].room);
    m_distribution.collectives->all_gather(whole, own);
    return whole;
}

std::span<Bf16> Parameters::gradient_room(std::size_t unit) {
    return m_shards == 1 ? part_of(m_gradients.span(), m_homes[unit].own)
                         : part_of(m_gradient_room.span(), m_homes[unit].room);
}

void Parameters::reduce(std::size_t unit) {
    if (m_shards == 1)
        return;
    const auto whole = gradient_room(unit);
    if (const auto padding = whole.subspan(m_layout[unit].size); !padding.empty())
        m_device.fill(padding, 0); // A larger unit may have left its gradient there.
    m_distribution.collectives->reduce_scatter(part_of(m_gradients.span(), m_homes[unit].own), whole);
}

void Parameters::finish_reducing() {
    if (m_distribution.ranks == 1)
        return;
    if (m_shards == 1)
        m_distribution.collectives->all_reduce(m_gradients.span());
    m_device.scale(m_gradients.span(), 1 / static_cast<float>(m_distribution.ranks));
}

Slice Parameters::own_part(std::size_t unit, Slice tensor) const {
    const Slice own = m_homes[unit].own;
    const std::size_t first = m_own_shard * own.size;
    const std::size_t begin = std::clamp(tensor.offset, first, first + own.size);
    const std::size_t end = std::clamp(tensor.offset + tensor.size, first, first + own.size);
    return {own.offset + begin - first, end - begin};
}

std::vector<Bf16> Parameters::download_whole(std::span<const Bf16> own) {
    std::vector<Bf16> values(parameter_count(m_layout));
    std::size_t done = 0;
    for (std::size_t unit = 0; unit < m_layout.size(); ++unit) {
        auto source = part_of(own, m_homes[unit].own);
        if (m_shards > 1) {
            const auto whole = part_of(m_weight_room.span(), m_homes[unit].room);
            m_distribution.collectives->all_gather(whole, source);
            source = whole;
        }
        m_device.download(&values[done], source.data(), m_layout[unit].size * sizeof(Bf16));
        done += m_layout[unit].size;
    }
    return values;
}

} // namespace nightjar::runner

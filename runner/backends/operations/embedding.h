#pragma once

#include "runner/backends/operations/team.h"

namespace nightjar::runner::operations {

/// Each token's row of the table, or zeros if another rank owns it.
struct EmbedOwned {
    Bf16* out;
    const Bf16* table;
    const std::int32_t* ids;
    VocabularyShard shard;
    std::size_t tokens;
    std::size_t width;

    std::size_t items() const { return tokens; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t token) const {
        const std::int32_t id = ids[token];
        team.each(width, [&](std::size_t i) {
            out[token * width + i] = shard.owns(id) ? table[shard.local(id) * width + i] : Bf16{0};
        });
    }
};

/// Writes the table's gradient in the rows that some token used.
struct EmbedOwnedBackward {
    Bf16* table_gradient;
    const Bf16* out_gradient;
    const std::int32_t* ids;
    const std::size_t* tokens_by_id; ///< Tokens of one id are in their own order.
    VocabularyShard shard;
    std::size_t tokens;
    std::size_t width;

    std::size_t items() const { return tokens; }

    NIGHTJAR_ON_DEVICE void operator()(auto team, std::size_t first) const {
        const std::int32_t id = ids[tokens_by_id[first]];
        if (!shard.owns(id) || (first > 0 && ids[tokens_by_id[first - 1]] == id))
            return;
        std::size_t uses = 1;
        while (first + uses < tokens && ids[tokens_by_id[first + uses]] == id)
            ++uses;
        team.each(width, [&](std::size_t i) {
            table_gradient[shard.local(id) * width + i] = narrow(pair_tree(
                uses, [&](std::size_t use) { return widen(out_gradient[tokens_by_id[first + use] * width + i]); },
                Add{}));
        });
    }
};

} // namespace nightjar::runner::operations

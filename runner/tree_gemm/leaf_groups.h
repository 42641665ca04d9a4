#pragma once

#include "runner/base/bf16.h"

namespace nightjar::runner {

/// The tree without recursion. Halving the leaves `depth` times gives subtrees, the groups, above which the tree is
/// perfect: a finished group is added to one waiting node for each trailing 1 in its index, and then waits itself.
struct LeafGroups {
    int leaves;
    int depth;

    /// The fewest groups of at most `largest` leaves. That must be 2 or more, or a group could be empty.
    static LeafGroups of(int leaves, int largest) {
        int depth = 0;
        while ((largest << depth) < leaves)
            ++depth;
        return {leaves, depth};
    }

    NIGHTJAR_HOST_DEVICE int count() const { return 1 << depth; }

    /// The index's bits, from the highest, are the turns on the way down; a right turn takes the larger half.
    NIGHTJAR_HOST_DEVICE int size(int group) const {
        int size = leaves;
        for (int level = depth - 1; level >= 0; --level)
            size = (size + ((group >> level) & 1)) / 2;
        return size;
    }
};

} // namespace nightjar::runner

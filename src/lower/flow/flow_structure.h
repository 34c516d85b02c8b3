#pragma once

#include "ir/function.h"

namespace swell {

// The dominators and loops of a thread graph whose blocks are in any order.
struct FlowStructure {
    std::vector<BlockId> order;           // reverse post-order; unreachable blocks are absent
    IdVector<BlockId, uint32_t> position; // in `order`
    bool is_reducible = true;             // if not, what follows is not valid
    IdVector<BlockId, BlockId> dominator;
    IdVector<BlockId, BlockId> header;       // of the innermost loop that a block is in
    IdVector<BlockId, BlockId> outer_header; // for a header, that of the loop around its own

    bool is_reachable(BlockId block) const { return position[block] != UINT32_MAX; }
    bool is_back_edge(BlockId from, BlockId to) const { return position[from] >= position[to]; }
};

FlowStructure find_structure(const Function& fn);

} // namespace swell

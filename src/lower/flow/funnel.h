#pragma once

#include "ir/function.h"

namespace swell {

// Some of the edges into one block, by their positions among its predecessors, in rising order.
struct IncomingEdges {
    BlockId target;
    std::vector<uint32_t> positions;
};

// Sends these edges through one new block, which is returned. If they have several targets, it records which one
// each lane wants and dispatches on that. Phis are carried through.
BlockId funnel(Function& fn, std::span<const IncomingEdges> groups);

// Adds an empty block, which takes over the edges out of this one.
BlockId add_continuation(Function& fn, BlockId block);

// Removes the predecessors that no longer lead to this block, with their sources in its phis.
void drop_detached_predecessors(Function& fn, BlockId id);

// Leads edges straight to `target` where they pass through a block that only jumps there: lanes would otherwise
// wait at that block too. It is left unreachable.
void bypass_empty_blocks(Function& fn, BlockId target);

// Gives each cycle that has several entries a single dispatching header.
void make_reducible(Function& fn);

} // namespace swell

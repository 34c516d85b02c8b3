#pragma once

#include "ir/function.h"

namespace swell {

// How the lanes that wait at a block are found again.
struct Rejoin {
    BlockId head;   // the block just before it, which sets exec
    BlockId origin; // its nearest dominator in the same loop: no lane waits for it yet when that starts
    // Every lane that runs `origin` gets here, so exec there can simply be restored, and nobody is parked one by one.
    bool restores = false;
    // Too many masks are in use already, so its lanes note its number in a VGPR instead.
    bool by_number = false;
};

// Inserts a head before each block at which lanes wait, and draws the wave graph from the plan.
// The heads are left empty. The result is indexed by the new block numbers.
IdVector<BlockId, Rejoin> build_wave_graph(Function& fn);

// The successor whose lanes go on at once after a divergent branch.
inline unsigned staying_side(const Block& block) {
    return block.thread.succs[0] < block.thread.succs[1] ? 0 : 1;
}

} // namespace swell

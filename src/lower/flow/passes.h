#pragma once

#include "ir/function.h"

namespace swell {

// Removes edges that no lane can take, such as a switch's unreachable default, and joins blocks that always follow
// each other.
// Needs:      Stage::generic.
// Guarantees: Stage::generic, perhaps with unreachable blocks.
void prune_flow(Function& fn);

// Puts the blocks in the order in which a wave visits them.
// Needs:      generic SSA with any control flow. It may be run again after blocks are added.
// Guarantees: Stage::ordered. Each loop has one header, a preheader just before it, and one latch, which is its
//             last block and in no inner loop. The only exit is the last block. Other edges lead forwards, and
//             within a loop each dominator subtree is contiguous, so the wave never skips a needed definition.
void order_blocks(Function& fn);

// Gives the frame's objects their offsets.
// Needs:      generic code; incoming arguments at the offsets that the convention gives them. In other objects,
//             offset_bytes is 0, or a number shared by objects that are never alive together.
// Guarantees: each object that a frame_address still names has bytes below Frame::size_bytes, which it shares only
//             with those of its number.
void lay_out_frame(Function& fn);

} // namespace swell

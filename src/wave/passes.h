#pragma once

#include "ir/function.h"

namespace swell {

// Decides how long a shader's helper lanes run, and makes every way of stopping a lane a branch to the exit.
// Needs:      Stage::ordered.
// Guarantees: Stage::ordered. Function::helper_lanes is final. All paths into a block agree on whether helpers run.
void lower_helper_lanes(Function& fn);

// Finds which values and branches diverge, and where lanes wait: the wave always goes on to the earliest block
// at which some lane does.
// Needs:      Stage::ordered.
// Guarantees: Stage::planned. Uniform values and booleans leave a divergent loop only through leave_loop or a phi.
void plan_wave(Function& fn);

// For each block, whether some waves of a workgroup may go elsewhere while others run it.
// Needs:      Stage::ordered.
// Guarantees: the function is as it was.
IdVector<BlockId, bool> find_blocks_where_waves_part(Function& fn);

// Turns each integer atomic on a uniform address into one for the whole wave.
// Needs:      Stage::planned.
// Guarantees: Stage::planned. Each lane gets the result that it would have got if the lanes had gone in order.
void reduce_atomics(Function& fn);

// Repeats each call or memory access whose scalar operands diverge, once for each distinct value of them.
// Needs:      Stage::planned.
// Guarantees: Stage::planned. Callees, descriptors and scalar offsets are uniform.
void insert_waterfalls(Function& fn);

// Finds the instructions that run for more lanes than are active, or for fewer, and gives the Wave bank to every value
// whose inactive lanes are written. Needs:      Stage::selected. Guarantees: no set_inactive, strict_wwm or strict_quad
// is left. An instruction's tied operands, and a tuple's members, share a bank.
void mark_modes(Function& fn);

// Carries out the wave plan.
// Needs:      Stage::selected.
// Guarantees: Stage::lowered. No block's body runs with exec zero. Scalar phis follow the wave graph, and a Mask
//             that crosses a divergent join or leaves a divergent loop is merged lane by lane.
void lower_wave_control(Function& fn);

// Whether a block does nothing but end the wave, so that lanes bound for it need never be resumed.
inline bool is_bare_end(const Function& fn, BlockId block) {
    const Instr& first = *fn.blocks[block].instrs[0];
    return is_entry_point(fn.convention) && first.op == Op::ret && first.num_uses == 0;
}

} // namespace swell

#pragma once

#include "ir/function.h"

namespace swell {

// Turns copies, spills, the frame, mode switches and terminators into machine instructions. Exec changes are
// expanded only now, so no spill, reload or copy can land on the wrong side of one.
// Needs:      Stage::allocated.
// Guarantees: Stage::physical. Function::usage and the frame's size are final.
void finalize(Function& fn);

// Gives atomic, volatile and nontemporal accesses their cache bits, and adds the waits, write-backs and
// invalidations that their ordering and scope call for.
// Needs:      Stage::physical.
// Guarantees: no fence is left. Its waits are marked, so that insert_waits can drop those that wait for nothing.
void apply_memory_model(Function& fn);

// Drops compares and moves whose result is already there, joins moves of neighbouring registers, and picks the
// opcodes with shorter encodings.
// Needs:      Stage::physical; SCC is dead at the end of each block, and after the one reader of each compare.
void polish(Function& fn);

// Delays each use of a memory result until that result has arrived.
// Needs:      Stage::physical; instructions in their final order.
// Guarantees: on every path, no register is read or overwritten while a load into it could still land. A function
//             waits for its caller's loads on entry, and for its own before it returns.
void insert_waits(Function& fn);

// Makes dual-issue pairs of vector instructions that are close together, where the target has them.
// Needs:      Stage::physical, with waits in place.
// Guarantees: the first of each pair has flag::dual_issue, and both have their sources in the order of the encoding.
void pair_instructions(Function& fn);

// Moves independent instructions up into the places where insert_wait_states would put an s_nop.
// Needs:      Stage::physical, with waits in place.
void fill_wait_states(Function& fn);

// Separates the instructions whose dependencies the hardware does not check.
// Needs:      Stage::physical, with waits in place.
// Guarantees: every required distance is kept on every path, and none reaches across a call or a return.
void insert_wait_states(Function& fn);

// Adds s_delay_alu and s_clause, and frees the VGPRs before a wave ends, where the target has these.
// Needs:      every other instruction in its final place.
void add_issue_hints(Function& fn);

} // namespace swell

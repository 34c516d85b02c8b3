// Optional passes on generic code. Each needs Value::def and Instr::block to be current, and keeps them so.
#pragma once

#include "ir/function.h"

namespace swell {

// Folds constants and identities, drops what known bits make needless, narrows 64-bit operations, fuses
// multiplications into additions where that is allowed, and computes equal values once.
// Needs:      Stage::ordered.
// Guarantees: no dead code. Blocks and edges are unchanged, but a branch's successors may change places.
void simplify(Function& fn);

// Moves the constant terms of addresses to Instr::offset, so that neighbouring accesses share one base.
// It simplifies once more on the way.
// Needs:      Stage::ordered.
// Guarantees: as simplify. A flat or scratch access whose offset it changed has flag::in_bounds.
void split_offsets(Function& fn);

// Moves computations that give the same result in every iteration of a loop to its preheader.
// Needs:      Stage::ordered.
void hoist_invariants(Function& fn);

// Moves computations down to the block that needs them, within their loop, where that takes no more registers.
// Needs:      Stage::ordered.
void sink_instructions(Function& fn);

} // namespace swell

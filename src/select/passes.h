#pragma once

#include "ir/function.h"

namespace swell {

// Replaces generic instructions with machine instructions, and gives every value a bank.
// Needs:      Stage::planned; frame objects have their offsets.
// Guarantees: Stage::selected, with no dead instruction. Every source is one that its instruction can encode,
//             whichever registers are allocated. Blocks and edges are unchanged.
void select_instructions(Function& fn);

// Improves selected code: fuses neighbouring instructions, folds SDWA selects and DPP moves into their users, pairs
// LDS accesses, reuses equal results and takes invariant ones out of loops while registers last.
// Needs:      Stage::selected, with modes marked.
// Guarantees: the same as selection. An instruction is only ever merged with one of its own mode.
void clean(Function& fn);

} // namespace swell

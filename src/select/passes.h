#pragma once

#include "ir/function.h"

namespace swell {

// Replaces generic instructions with machine instructions, and gives every value a bank.
// Needs:      Stage::planned; frame objects have their offsets.
// Guarantees: Stage::selected, with no dead instruction. Every source is one that its instruction can encode,
//             whichever registers are allocated. Blocks and edges are unchanged.
void select_instructions(Function& fn);

} // namespace swell

#pragma once

#include "lower/expansions/generic_builder.h"

namespace swell {

struct SwitchCase {
    uint64_t first, last; // unsigned, both included
    BlockId target;
};

// Ends the current block with a balanced tree of compares on a b32 or b64. Every target gets an edge.
void emit_switch(GenericBuilder& e, Operand value, std::vector<SwitchCase> cases, BlockId otherwise);

} // namespace swell

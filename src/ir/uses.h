#pragma once

#include "ir/function.h"

namespace swell {

// How often each value is a source.
inline IdVector<ValueId, uint32_t> count_uses(const Function& fn) {
    IdVector<ValueId, uint32_t> counts(fn.values.size());
    for (const Block& block : fn.blocks)
        for (const Instr* instr : block.instrs) instr->for_each_used_value([&](ValueId value) { ++counts[value]; });
    return counts;
}

} // namespace swell

// The alias oracle. It speaks of one lane: lanes see each other's stores only through fences and atomics.
#pragma once

#include "ir/instr.h"

namespace swell {

// The memory that a generic or selected instruction touches: from `base` + `offset`, for `bytes`.
struct Location {
    AddressSpace space = AddressSpace::flat;
    bool is_invariant = false;
    uint16_t object = 0;
    uint32_t bytes = 0; // 0 if the address is not understood
    int64_t offset = 0;
    uint64_t base[2] = {}; // stands for the operands that are summed

    bool has_same_base(const Location& other) const {
        return bytes != 0 && other.bytes != 0 && space == other.space && base[0] == other.base[0] &&
               base[1] == other.base[1];
    }
};

// Needs SSA form.
Location locate(const Instr& access);

bool may_overlap(const Location& a, const Location& b);

inline bool accesses_memory(const Instr& instr) {
    return instr.info().has(trait::loads | trait::stores);
}

// Whether no access may be moved past it, except a load of invariant memory.
inline bool orders_memory(const Instr& instr) {
    if (instr.info().has(trait::side_effects)) return true;
    return accesses_memory(instr) && (!instr.memory.is_simple() || instr.has(flag::to_lds));
}

} // namespace swell

#pragma once

#include "ir/function.h"

namespace swell {

// What selection must know about a generic value before it has seen the value's uses.
struct ValuePlan {
    uint32_t uses = 0;
    ValueId low_half; // what a pack16 puts below it, if that could be done at its definition
    bool is_loaded_in_place = false;
    bool wants_scalar = false; // uniform, and worth bringing to an SGPR if a vector instruction computes it
    bool per_lane = false;     // expected to be a Vector or a Mask. This binds only phis
    bool escapes = false;      // used outside a divergent loop that defines it
};

// Needs: Stage::planned.
IdVector<ValueId, ValuePlan> plan_banks(const Function& fn);

// Whether the scalar cache may serve this load, given an address in SGPRs.
bool allows_scalar_load(const Target& target, const Instr& load);
// Whether this is llvm.amdgcn.s.buffer.load, which goes to the scalar unit if its offset is uniform.
bool is_scalar_buffer_load(const Instr& load);

} // namespace swell

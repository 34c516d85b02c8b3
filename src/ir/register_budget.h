#pragma once

#include "ir/function.h"

namespace swell {

// The most registers that a function may use, given its attributes and the command line.
struct RegisterBudget {
    unsigned sgprs = 0; // numbered ones: VCC comes on top
    unsigned vgprs = 0;
    unsigned agprs = 0;
    unsigned max_waves = 0; // per SIMD: using fewer registers cannot give more than this
};

RegisterBudget register_budget(const Function& fn);

// The registers that operands or inline assembly's clobbers name, before allocation.
struct NamedRegisters {
    RegSet operands, clobbers;
};

NamedRegisters named_registers(const Function& fn);

// Four SGPRs that are never allocated, so that spills, mode switches and long branches need no free register.
// None holds anything across a call, inline assembly or a block boundary.
struct ScratchSgprs {
    Reg saved_exec; // an aligned pair
    Reg transit;    // between two spill slots, or for an offset that no instruction can hold
    Reg spare;      // breaks cycles of copies; holds the caller's frame pointer in the prologue and epilogue
    Reg live_lanes; // two more, that a shader which tracks helper lanes keeps throughout
    RegSet all;     // with the scratch descriptor, where there is one
};

// Does nothing if they are chosen already.
void choose_scratch_sgprs(Function& fn);
ScratchSgprs scratch_sgprs(const Function& fn);
// The first of four SGPRs, where the target has buffer scratch. They are among the above.
Reg scratch_descriptor(const Function& fn);

} // namespace swell

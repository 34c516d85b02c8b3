// What the chips that reach scratch through a buffer descriptor need of entry points and calls.
#pragma once

#include "finalize/physical_builder.h"

namespace swell {

// Points the descriptor, and flat addresses if the kernel asks, at this wave's part of scratch memory. It must come
// first in the code, and the frame's size must be final. Does nothing where nothing is needed.
void emit_scratch_set_up(PhysicalBuilder& out, const Instr& entry);

// Fails if inline assembly has an operand in the registers of a descriptor that is needed. The frame's size must be
// final.
void check_descriptor_is_kept(const Function& fn, const RegSet& assembly_operands);

// Selection names the descriptor by the registers that it has in a kernel or a function. A shader's is elsewhere.
void name_scratch_descriptor(const Function& fn, Instr& instr);

// A call on any chip. A shader lends the callee its descriptor.
void emit_call(PhysicalBuilder& out, Operand callee);

} // namespace swell

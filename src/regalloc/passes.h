#pragma once

#include "ir/function.h"

namespace swell {

// Gives every operand its registers, spilling where they run out.
// Needs:      Stage::lowered.
// Guarantees: Stage::allocated. Function::wave_registers is final, and no Vector value is in one. Callee-saved
//             registers are saved and restored, the Wave registers apart, which finalize saves.
void allocate_registers(Function& fn);

// Follows every value through registers and spill slots, and fails unless each source finds the value it names.
// Needs:      Stage::allocated.
void check_allocation(const Function& fn);

} // namespace swell

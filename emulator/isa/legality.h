#pragma once

#include "base/chip.h"
#include "machine/instruction.h"

namespace emu {

// Faults on an instruction that can be encoded, but whose operands the manuals forbid.
void check_legality(const Instruction& inst, const Chip& chip, unsigned lanes);

} // namespace emu

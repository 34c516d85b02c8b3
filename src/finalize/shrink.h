#pragma once

#include "ir/instr.h"

namespace swell {

// Gives a physical instruction another opcode, if one does the same in fewer bytes.
void shrink(const Target& target, Instr& instr);

} // namespace swell

// What the cache bits of memory instructions mean on each chip.
#pragma once

#include "base/chip.h"
#include "isa/syntax.h"

namespace emu {

Scope access_scope(const Instruction& inst, const Syntax& syntax, const Chip& chip);

} // namespace emu

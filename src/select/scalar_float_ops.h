#pragma once

#include "ir/instr.h"

namespace swell {

// The instruction that computes this one's result into an SGPR, or Op::count if the chip has none. For an fcmp it is
// the first compare of that type.
Op scalar_float_op(const Target& target, const Instr& instr);

} // namespace swell

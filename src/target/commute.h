#pragma once

#include "target/opcodes.h"

namespace swell {

// The instruction that gives the same result when the first two sources change places, or Op::count if the target
// has none.
Op commuted(const Target& target, Op op);

// The opcode of a gfx11 instruction as one half of a dual-issue pair, or `not_dual`. Those from
// `first_y_only_opcode` on can only be the Y half.
constexpr unsigned not_dual = 32;
constexpr unsigned first_y_only_opcode = 16;
unsigned dual_opcode(Op op);

} // namespace swell

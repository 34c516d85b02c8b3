#pragma once

#include "ir/function.h"

namespace swell {

constexpr RegSet allocatable_registers = all_sgprs | RegSet::range(reg::vcc, 2) | all_vgprs | all_agprs;

// The registers that `callee` and its callees write, if it is compiled before `caller` and cannot be replaced when
// linking; otherwise all.
RegSet registers_changed_by(const Function& caller, SymbolId callee);

// The registers whose active lanes a selected call or inline assembly may leave changed.
RegSet clobbers_of(const Function& fn, const Instr& instr);

// The registers that every call in the function preserves.
RegSet registers_surviving_calls(const Function& fn);

} // namespace swell

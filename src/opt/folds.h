// The rules of simplification. Each returns what replaces the instruction's result, or none; it may also change the
// instruction in place, if its result stays the same. Constants come second where sources commute.
#pragma once

#include "opt/rewriter.h"

namespace swell {

// Applies the rules for the instruction's opcode.
Operand fold(Rewriter& rw, Instr& instr);

// add, sub, mul, minima and maxima.
Operand fold_arithmetic(Rewriter& rw, Instr& instr);

// bit_and, bit_or and bit_xor of any width.
Operand fold_logic(Rewriter& rw, Instr& instr);
// 32-bit shifts, extracts, fshr and pack16.
Operand fold_shift(Rewriter& rw, Instr& instr);
Operand fold_extract(Rewriter& rw, Instr& instr);
Operand fold_funnel_shift(Rewriter& rw, Instr& instr);
Operand fold_pack(Rewriter& rw, Instr& instr);
// Takes a source from before the operations that change none of the `demanded` bits.
void demand_bits(Rewriter& rw, Instr& instr, unsigned source, uint32_t demanded);

// Turns 64-bit operations into 32-bit ones.
Operand fold_wide(Rewriter& rw, Instr& instr);
Operand fold_half(Rewriter& rw, Instr& instr);
Operand fold_pair(Rewriter& rw, Instr& instr);

Operand fold_compare(Rewriter& rw, Instr& instr);
Operand fold_select(Rewriter& rw, Instr& instr);
// For bit_xor of a boolean and true.
Operand fold_not(Rewriter& rw, Instr& instr);
void fold_branch(Rewriter& rw, Instr& instr);

Operand fold_float(Rewriter& rw, Instr& instr);

} // namespace swell

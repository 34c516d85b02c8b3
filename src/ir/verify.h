#pragma once

#include "ir/function.h"

namespace swell {

// Checks the rules of the function's stage, and reports the first that is broken as an internal error.
void verify(const Function& fn);

// The rules for one instruction's operands, from Stage::selected on. Returns what is wrong, or null.
const char* find_operand_fault(const Function& fn, const Instr& instr);

} // namespace swell

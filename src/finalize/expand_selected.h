#pragma once

#include "ir/builder.h"

namespace swell {

// If `instr` is one of the pseudo-instructions that selection makes, other than a terminator, emits its machine
// instructions and returns true. Its operands are registers and constants. SCC and m0 may be overwritten.
bool expand_selected_pseudo(const Builder& builder, Instr& instr);

} // namespace swell

#pragma once

#include "ir/function.h"

namespace swell {

// The code of each inline_asm instruction, in layout order. LLVM's assembler is set up only if one has any.
std::vector<std::vector<uint32_t>> assemble_statements(const Function& fn);

} // namespace swell

#pragma once

#include "hir/module.h"

namespace swell::hir {

// Fails with Status::invalid_input, naming the function and the instruction, unless the module is valid IR.
// Needs:      every index in range, and every node with the payload and the kinds and number of operands that ops.def
//             gives it; every block with one terminator; types laid out. The readers see to that.
// Guarantees: whatever lowering and the printer rely on.
void verify(const Module& module);

} // namespace swell::hir

#pragma once

#include "ir/register_budget.h"
#include "regalloc/lifetimes.h"

namespace swell {

// Leaves the assigner only values to place. Phis become one dword wide, a constant wanted in a fixed register
// becomes a value, and m0 and exec are copied to just before an instruction reads them, or from just after it writes.
void prepare_operands(Function& fn);

// Moves webs of matrix accumulators to the Accum bank until the rest fits in the VGPRs; all of them where the AGPRs are
// a separate file. Returns whether it changed anything.
bool move_accumulators_to_agprs(Function& fn, const RegisterBudget& budget, uint32_t vector_pressure);

} // namespace swell

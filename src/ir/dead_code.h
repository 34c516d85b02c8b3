#pragma once

#include "ir/function.h"

namespace swell {

// Removes every instruction on which no effect depends, cycles of phis included.
// Needs:      SSA form, with Value::def set; any stage before allocation.
// Guarantees: blocks and edges are unchanged. Value::def is null for the results that were removed.
void remove_dead_code(Function& fn);

} // namespace swell

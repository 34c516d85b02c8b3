#pragma once

#include "ir/function.h"

namespace swell {

// The part of insert_wait_states for gfx11, which checks dependencies itself but misses a few.
void resolve_dependency_hazards(Function& fn);

} // namespace swell

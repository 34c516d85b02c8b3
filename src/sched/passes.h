#pragma once

#include "ir/function.h"

namespace swell {

// Reorders each block: first to reach the most waves per SIMD, then to hide latency with the registers that leaves.
// Needs:      Stage::lowered.
// Guarantees: no instruction leaves its block, and no block's pressure rises above both its old peak and the
//             registers of the occupancy chosen.
void schedule(Function& fn);

} // namespace swell

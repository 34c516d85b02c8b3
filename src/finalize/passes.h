#pragma once

#include "ir/function.h"

namespace swell {

// Turns copies, spills, the frame, mode switches and terminators into machine instructions. Exec changes are
// expanded only now, so no spill, reload or copy can land on the wrong side of one.
// Needs:      Stage::allocated.
// Guarantees: Stage::physical. Function::usage and the frame's size are final.
void finalize(Function& fn);

} // namespace swell

#pragma once

#include "ir/function.h"

namespace swell {

// Turns copies, spills, the frame, mode switches and terminators into machine instructions. Exec changes are
// expanded only now, so no spill, reload or copy can land on the wrong side of one.
// Needs:      Stage::allocated.
// Guarantees: Stage::physical. Function::usage and the frame's size are final.
void finalize(Function& fn);

// Gives atomic, volatile and nontemporal accesses their cache bits, and adds the waits, write-backs and
// invalidations that their ordering and scope call for.
// Needs:      Stage::physical.
// Guarantees: no fence is left. Its waits are marked, so that insert_waits can drop those that wait for nothing.
void apply_memory_model(Function& fn);

// Delays each use of a memory result until that result has arrived.
// Needs:      Stage::physical; instructions in their final order.
// Guarantees: on every path, no register is read or overwritten while a load into it could still land. A function
//             waits for its caller's loads on entry, and for its own before it returns.
void insert_waits(Function& fn);

// Separates the instructions whose dependencies the hardware does not check.
// Needs:      Stage::physical, with waits in place.
// Guarantees: every required distance is kept on every path, and none reaches across a call or a return.
void insert_wait_states(Function& fn);

} // namespace swell

#pragma once

#include "ir/function.h"

namespace swell {

// For chips whose matrix results must be in AGPRs, and so cannot have Wave registers. Gives each result the Accum bank
// and copies it out at once. No AGPR is then live between blocks, so a waiting lane has nothing in one.
void keep_accumulators_to_blocks(Function& fn);

} // namespace swell

#pragma once

#include "ir/function.h"

namespace swell {

// Where helper lanes run, they run everything but what others could see. This gives Mode::exact to that, and to
// the work between two such instructions that only they need, so that they share a switch of exec.
// Needs Stage::selected.
void mark_exact_instructions(Function& fn);

// The blocks in which every quad is known to be wholly active or wholly inactive.
IdVector<BlockId, bool> find_whole_quads(const Function& fn);

} // namespace swell

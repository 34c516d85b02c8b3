#pragma once

#include "sched/dependences.h"

namespace swell {

// How many vector values would be reloaded if the nodes ran in this order with so many registers, and the value that
// was used longest ago always made room. Values from other blocks start in memory.
unsigned estimate_reloads(const DependenceGraph& graph, std::span<const uint32_t> order, int registers);

} // namespace swell

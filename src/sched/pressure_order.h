#pragma once

#include "sched/progress.h"

namespace swell {

// Orders a block for few registers: each value is computed only when something needs it, and whatever frees as many
// registers as it takes comes as soon as it can.
void order_for_pressure(const DependenceGraph& graph, Progress& progress);

} // namespace swell

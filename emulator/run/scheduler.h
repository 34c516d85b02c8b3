// Runs the workgroups of a launch, in order, on one thread or several. A workgroup that waits for another makes room
// for more, until the device is full.
#pragma once

#include "run/executor.h"

namespace emu {

// Starts the workgroup of that number in the executor.
using WorkgroupStarter = std::function<void(Executor&, u32 number)>;

using WorkgroupFinisher = std::function<void(u32 number)>;

// Throws RunFailure.
Statistics run_workgroups(Dispatch& dispatch, const WorkgroupStarter& start, const WorkgroupFinisher& finish = {});

} // namespace emu

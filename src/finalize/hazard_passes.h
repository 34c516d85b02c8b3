// The steps that work round the faults in target/hazards.h. All need Stage::physical.
#pragma once

#include "ir/function.h"

namespace swell {

// The few results that RDNA chips may read too early: see the top of dependency_hazards.cpp.
void resolve_dependency_hazards(Function& fn);

// hazard::late_reads: a register or memory is overwritten before an earlier instruction has read it.
void resolve_late_reads(Function& fn);

// hazard::sgpr_read.
void resolve_stale_sgprs(Function& fn);

// hazard::neighbours.
void separate_neighbours(Function& fn);

// hazard::export_priority.
void lower_priority_after_exports(Function& fn);

// hazard::shift64_last_vgpr. Needs Function::usage, and must come before the waits.
void move_shift_counts(Function& fn);

// hazard::plain_float8_unpack. Must come before the waits.
void select_float8_bytes(Function& fn);

} // namespace swell

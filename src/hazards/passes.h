// Waits, wait states, and remedies for the faults in target/hazards.h. All need Stage::physical.
#pragma once

#include "ir/function.h"

namespace swell {

// Delays each use of a memory result until that result has arrived.
// Needs:      Stage::physical; instructions in their final order.
// Guarantees: on every path, no register is read or overwritten while a load into it could still land. A function
//             waits for its caller's loads on entry, and for its own before it returns.
void insert_waits(Function& fn);

// Moves independent instructions up into the places where insert_wait_states would put an s_nop.
// Needs:      Stage::physical, with waits in place.
void fill_wait_states(Function& fn);

// Separates the instructions whose dependencies the hardware does not check.
// Needs:      Stage::physical, with waits in place.
// Guarantees: every required distance is kept on every path, and none reaches across a call or a return.
void insert_wait_states(Function& fn);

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

// Ends a clause of accesses before one that would spoil its replay after a page fault.
void break_replayed_clauses(Function& fn);

// Adds s_delay_alu and s_clause, and frees the VGPRs before a wave ends, where the target has these.
// Needs:      every other instruction in its final place.
void add_issue_hints(Function& fn);

} // namespace swell

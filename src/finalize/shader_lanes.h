#pragma once

#include "finalize/physical_builder.h"

namespace swell {

// Sets exec as `init_exec` says, if there is one; records the live lanes; and starts the helper lanes.
void emit_shader_start(PhysicalBuilder& out, const Instr* init_exec);

// Takes the discarded lanes out of the live ones, and leaves SCC set if any are left.
void emit_discard(PhysicalBuilder& out, const Instr& discard);
// Computes the discard's result: the lanes that go on.
void emit_survivors(PhysicalBuilder& out, const Instr& discard);
void emit_early_end(PhysicalBuilder& out);

} // namespace swell

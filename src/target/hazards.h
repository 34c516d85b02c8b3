// The faults of single chips that the final passes work round. Where LLVM has a name for one, this is close to it.
#pragma once

#include "target/target.h"

namespace swell {

namespace hazard {
enum : uint32_t {
    // gfx9.
    shift64_last_vgpr = 1U << 0,   // a 64-bit shift misreads a count in the last VGPR that the wave has
    barrier_needs_waits = 1U << 1, // a wave at a barrier cannot give way to a memory exception
    // gfx10.
    memory_to_scalar_write = 1U << 2,      // a memory instruction reads its SGPRs after later scalar writes
    scalar_load_to_vector_write = 1U << 3, // a scalar load reads its SGPRs after later vector writes
    exec_write_after_read = 1U << 4,       // a vector write of exec overtakes a scalar read
    lds_branch_memory = 1U << 5,           // an LDS access and a vector memory access with a branch between them
    branch_offset_3f = 1U << 6,            // a branch over exactly 63 words goes astray
    // gfx11.
    transcendental_use = 1U << 7,     // a transcendental's result may be read too soon
    partial_forwarding = 1U << 8,     // in wave64: results from both sides of a change of exec
    mask_write = 1U << 9,             // in wave64: an SGPR that was read as a mask can be stale after its next write
    export_priority = 1U << 10,       // a wave must lower its priority after it exports
    dual_source_interlock = 1U << 11, // a pair that reads two VGPRs of one parity in one position may not wait for both
    // gfx12.
    sgpr_read = 1U << 12,              // an SGPR that a vector instruction has read can be stale after its next write
    dual_write_before_read = 1U << 13, // the X half of a pair may write its result before the Y half reads
    // Several families.
    compare_to_permlane = 1U << 14, // v_permlane misses the exec that v_cmpx has just written

    late_reads = memory_to_scalar_write | scalar_load_to_vector_write | exec_write_after_read | lds_branch_memory,
    only_in_wave64 = partial_forwarding | mask_write,
};
} // namespace hazard

constexpr bool has_hazard(const Target& target, uint32_t any_hazard) {
    return (target.hazards & any_hazard) != 0;
}

// Whether an access may be tried again after a page fault.
constexpr bool may_replay(const Target& target) {
    return target.xnack == TargetSetting::any || target.xnack == TargetSetting::on;
}

} // namespace swell

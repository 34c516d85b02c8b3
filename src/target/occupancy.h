#pragma once

#include "target/target.h"

namespace swell {

// What so many VGPRs and AGPRs count as together: where they share a file, the AGPRs start at a multiple of four.
unsigned vector_registers(const Target& target, unsigned vgprs, unsigned agprs);

// Counts of VGPRs include AGPRs, as above. Counts of SGPRs leave out VCC and the others in Target::extra_sgprs.
unsigned waves_per_simd(const Target& target, unsigned vgprs, unsigned sgprs);
unsigned max_vgprs_for_waves(const Target& target, unsigned waves);
unsigned max_sgprs_for_waves(const Target& target, unsigned waves);

// The least waves per SIMD with which a workgroup of this many lanes can run.
unsigned waves_for_workgroup(const Target& target, unsigned workgroup_size);
// The most waves per SIMD when each workgroup takes this much LDS.
unsigned waves_for_lds(const Target& target, unsigned lds_bytes, unsigned workgroup_size);

} // namespace swell

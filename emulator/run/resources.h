// The resource registers, whose layout kernels and shaders share.
#pragma once

#include "machine/wave.h"

namespace emu {

// `accum_offset` is where the AGPRs start in a unified file.
RegisterLimits register_limits(const Target& target, unsigned lanes, u32 rsrc1, unsigned accum_offset);
bool is_wgp_mode(const Chip& chip, u32 rsrc1);
Mode initial_mode(u32 rsrc1);

} // namespace emu

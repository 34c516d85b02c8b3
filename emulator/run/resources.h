// The resource registers, whose layout kernels and shaders share.
#pragma once

#include "machine/wave.h"

namespace emu {

// `accum_offset` is where the AGPRs start in CDNA's unified file.
RegisterLimits register_limits(const Chip& chip, unsigned lanes, u32 rsrc1, unsigned accum_offset);
Mode initial_mode(u32 rsrc1);

} // namespace emu

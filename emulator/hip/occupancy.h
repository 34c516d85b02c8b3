// What a kernel needs of a compute unit, and how many of its workgroups fit on one.
#pragma once

#include "hip/abi.h"

namespace emu::hip {

struct Function;

u32 workgroups_per_unit(const Function& function, u64 workgroup_size, size_t dynamic_lds_bytes);

} // namespace emu::hip

// Serves the calls that ROCm's device library makes to the host, for printf, assert and malloc.
#pragma once

#include "base/bits.h"

#include <string>

namespace emu::hip {

u8* host_call_buffer();
// A wave has rung the doorbell. Other waves may be running meanwhile.
void serve_host_calls();
// For the end of a launch. Returns what it wrote to the standard error.
std::string end_host_calls(bool has_faulted);

} // namespace emu::hip

// What each libamdhip64.so.N asks of the runtime.
#pragma once

namespace emu::hip {
extern "C" {

void swellUseAbi(unsigned version);
// Reports the call, and returns HIP's code for it.
unsigned swellMissingCall(const char* name);

} // extern "C"
} // namespace emu::hip

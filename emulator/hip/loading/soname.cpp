// One libamdhip64.so.N. It defines every function as one that fails with its name, and is an ELF auxiliary filter: the
// dynamic loader prefers the runtime's definition, where there is one.
#include "hip/loading/soname.h"

namespace emu::hip {

[[gnu::constructor]] static void announce_abi() {
    swellUseAbi(HIP_ABI_VERSION);
}

#define EXPORT(name)                                                                                                   \
    extern "C" unsigned name() {                                                                                       \
        return swellMissingCall(#name);                                                                                \
    }
#include "exports.inc"

} // namespace emu::hip

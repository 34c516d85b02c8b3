// Runs the part that its argument names. One program holds them all, since HIP's headers take seconds to compile.
#include "check.h"

#include <hip/hip_runtime.h>
// These need that one first.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>

#include <cassert>
#include <cfenv>
#include <pthread.h>

#include "graphs.h"
#include "kernels.h"
#include "memory.h"

int main(int, char** argv) {
#define PART(name)                                                                                                     \
    {                                                                                                                  \
        #name, name                                                                                                    \
    }
    const struct {
        const char* name;
        void (*run)();
    } parts[] = {PART(properties), PART(launches), PART(rounding),      PART(grid_sync), PART(printing),    PART(heap),
                 PART(assertion),  PART(overrun),  PART(stale_pointer), PART(threads),   PART(kinds),       PART(boxes),
                 PART(symbols),    PART(streams),  PART(pools),         PART(capture),   PART(bad_capture), PART(nodes),
                 PART(per_thread), PART(chatter),  PART(endless),       PART(stack),     PART(at_exit)};
    for (const auto& part : parts)
        if (strcmp(part.name, argv[1]) == 0) return part.run(), 0;
    return 4;
}

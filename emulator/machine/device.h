// What the waves of a launch, and those of a workgroup, share.
#pragma once

#include "base/chip.h"
#include "machine/findings.h"
#include "machine/global_barrier.h"
#include "machine/lds.h"

namespace emu {

struct Device {
    Target target;
    GlobalMemory& memory;
    bool has_ideal_memory; // no race is looked for, and no cache is stale
    Findings findings;
    std::function<void()> interrupt; // of the host
    bool is_threaded = false;
    EventTable events;
    GlobalBarrier global_barrier;
};

struct Workgroup {
    Workgroup(const Chip& chip, bool is_split, u64 seed) : timeline(chip, is_split), garbage(seed) {}

    Lds lds;
    GroupTimeline timeline;
    Garbage garbage;
    u64 clock = 0;          // instructions so far
    u64 barriers_begun = 0; // that any wave has signalled
    // Whether a wave has changed a value in each space, since these were last cleared.
    std::array<bool, space_count> has_changed{};
    bool has_polled_device = false; // likewise, whether one has polled what other workgroups can change
};

} // namespace emu

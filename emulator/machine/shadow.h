// What is remembered about each dword of shared memory: who last wrote and read it, and what it held before.
#pragma once

#include "base/bits.h"

#include <array>
#include <atomic>

namespace emu {

struct Moment;

// The number of an event, then four bits for the bytes of the dword that it touched.
using Stamp = u32;

constexpr u32 event_of(Stamp stamp) {
    return stamp >> 4;
}

constexpr u32 bytes_of(Stamp stamp) {
    return stamp & 15;
}

// The last writes to a dword's bytes, where they differ, and then zeros. A stamp with no bytes stands for one of these.
using Mixture = std::array<Stamp, 4>;

struct Cell {
    Stamp write = 0;
    u32 old = 0;
    // Two readers suffice for most races: a later writer is at most one of them.
    // After an update, the second may be that of another workgroup.
    std::array<Stamp, 2> reads{};
};

// For global memory. Its lock also covers the data, so that a dword and its cell change together.
struct ShadowPage {
    static constexpr u64 size_bytes = 1024;

    std::atomic_flag lock;
    const Moment* atomics = nullptr; // follows every atomic update of the page
    std::array<Cell, size_bytes / 4> cells;
};

} // namespace emu

// A workgroup's local data share.
#pragma once

#include "machine/events.h"
#include "machine/memory.h"
#include "machine/wait_counters.h"

namespace emu {

class Lds {
public:
    // `is_watched` if several waves share it and races are looked for.
    void reset(u32 size_bytes, bool needs_alignment, bool is_watched, Garbage& garbage);
    // For when all accesses so far precede all that are to come.
    void forget_accesses();

    // These fault if the access is out of bounds or misaligned, or meets a load into LDS that may be in flight.
    void check_load(u64 address, unsigned size_bytes, unsigned lane) const;
    void check_store(u64 address, unsigned size_bytes, unsigned lane) const;
    // For a load into LDS, which may overwrite what another such load has in flight.
    void begin_transfer(u64 address, unsigned size_bytes, unsigned lane, const WaitCounters& owner);
    // Whether only the bounds need checking.
    bool is_plain() const { return transfers_.empty() && !needs_alignment_ && !log; }

    std::vector<u8> bytes;
    std::vector<Cell> cells; // empty unless it is watched
    EventTable events;
    const Moment* atomics = nullptr; // follows every atomic update since the last barrier
    AccessLog* log = nullptr;

private:
    struct Transfer {
        const WaitCounters* owner = nullptr;
        Ticket ticket;
    };

    void check_bounds(bool is_inside, u64 address, unsigned size_bytes, unsigned lane) const;
    void check_writable(u64 address, unsigned size_bytes, unsigned lane) const;
    void check_readiness(u64 address, unsigned size_bytes, unsigned lane) const;

    std::vector<Transfer> transfers_; // the last one into each dword; empty until there is one
    bool needs_alignment_ = false;
};

} // namespace emu

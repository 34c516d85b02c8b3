// What a cache that is not kept coherent may still hold.
#pragma once

#include "machine/ordering.h"

#include <array>

namespace emu {

class CacheState {
public:
    void reset() {
        invalidated_.clear();
        was_invalidated_ = false;
    }
    // Drops the old values of all that precedes the moment.
    void invalidate(const Moment* after) {
        invalidated_.add(after);
        was_invalidated_ = true;
        blocks_.fill({});
    }
    bool has_dropped_old_value(WaveId writer, u32 time) { return invalidated_.includes(writer, time); }

    // `acquires` counts the times that the workgroup has synchronised with another.
    void note_load(u64 address, u32 acquires) {
        Block& block = blocks_[address / block_bytes % blocks_.size()];
        if (was_invalidated_ && block.number != address / block_bytes) block = {address / block_bytes, acquires};
    }
    // Whether it was emptied, and the address not loaded again before the workgroup's last acquire.
    bool has_stayed_empty(u64 address, u32 acquires) const {
        const Block& block = blocks_[address / block_bytes % blocks_.size()];
        return was_invalidated_ && (block.number != address / block_bytes || block.acquires == acquires);
    }

private:
    static constexpr u64 block_bytes = 1024;

    struct Block {
        u64 number = 0;
        u32 acquires = 0; // at its first load
    };

    Past invalidated_;
    bool was_invalidated_ = false;
    std::array<Block, 32> blocks_;
};

} // namespace emu

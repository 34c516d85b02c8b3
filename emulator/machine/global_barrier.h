// A barrier of the global wave sync unit, with which older chips synchronise a whole grid.
#pragma once

#include "machine/timeline.h"

namespace emu {

class GlobalBarrier {
public:
    // Returns the round that the wave must see the end of.
    u64 arrive(u32 other_waves, GroupTimeline& group, const Moment& moment) {
        const std::scoped_lock lock(mutex_);
        arrivals_ = group.join(arrivals_, group.keep(moment));
        if (waiting_++ < other_waves) return round_;
        waiting_ = 0;
        released_ = arrivals_;
        return round_++;
    }

    // Null until the round has ended.
    const Moment* end_of(u64 round) {
        const std::scoped_lock lock(mutex_);
        return round < round_ ? released_ : nullptr;
    }

private:
    std::mutex mutex_;
    u64 round_ = 0;
    u32 waiting_ = 0;
    const Moment* arrivals_ = nullptr;
    const Moment* released_ = nullptr;
};

} // namespace emu

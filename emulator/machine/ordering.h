// What happens before what. Vector clocks over all the waves of a launch would cost too much, so the waves only record
// a graph of their synchronisations, which is searched when two of them touch the same memory.
#pragma once

#include "base/bits.h"

#include <memory>

namespace emu {

constexpr unsigned max_workgroup_waves = 32;

// A wave's number in its launch. It holds that of its workgroup.
struct WaveId {
    // For moments that only join others: atomic updates, or anything else.
    static constexpr u32 updates = ~1U;
    static constexpr u32 nobody = ~0U;

    static WaveId of(u32 workgroup, unsigned index) { return {workgroup * max_workgroup_waves + index}; }
    u32 workgroup() const { return number / max_workgroup_waves; }
    unsigned index() const { return number % max_workgroup_waves; }
    bool operator==(const WaveId&) const = default;

    u32 number = nobody;
};

// A point in a wave's run, which follows up to two others. Its time is no less than theirs.
struct Moment {
    WaveId wave;
    u32 time = 0;
    const Moment* earlier = nullptr;
    const Moment* joined = nullptr;
};

// Everything that precedes some moments. It is explored latest first, and only as far back as questions reach.
class Past {
public:
    Past();
    ~Past();

    void clear();
    void add(const Moment* moment);
    // With `is_hasty`, it may say no rather than search far.
    bool includes(WaveId wave, u32 time, bool is_hasty = false);

private:
    struct Search;

    const Moment* last_added_ = nullptr;
    std::unique_ptr<Search> search_;
};

} // namespace emu

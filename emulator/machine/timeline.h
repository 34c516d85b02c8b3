// What a wave knows of the others' accesses: which precede its own, and which of those its caches are sure to show.
// Each workgroup is taken to run as far from the others as the chip allows.
#pragma once

#include "machine/cache.h"
#include "machine/events.h"
#include "machine/wait_counters.h"

#include <deque>

namespace emu {

enum class Space : u8 { global, lds };
constexpr unsigned space_count = 2;

class Timeline;

// What the timelines of a workgroup share. It serves one workgroup after another, and lives as long as the launch.
class GroupTimeline {
public:
    // `is_split` if the waves may run on different compute units.
    GroupTimeline(const Chip& chip, bool is_split) : chip_(chip), is_split_(is_split) {}

    void reset();
    // When all the waves have signalled the barrier or ended. Returns whether that orders all their use of LDS so far.
    bool complete_barrier();

    const Moment* keep(const Moment& moment) { return &moments_.emplace_back(moment); }
    // A moment that follows both.
    const Moment* join(const Moment* first, const Moment* second, u32 kind = WaveId::nobody);

private:
    friend class Timeline;

    const Chip& chip_;
    const bool is_split_;
    std::vector<Timeline*> waves_;
    std::deque<Moment> moments_;
    const Moment* barrier_ = nullptr; // the last that is complete
    std::array<u32, max_workgroup_waves> barrier_times_{};
    std::vector<Event*> dirty_;    // stores that stay in this die's L2
    u32 written_back_ = 0;         // the time of that L2, which counts as one more wave
    std::vector<Event*> in_order_; // the other stores since the last barrier, unless the workgroup is split
    CacheState near_cache_, far_cache_, scalar_cache_;
    u32 acquires_ = 0; // from other workgroups
};

class Timeline {
public:
    Timeline(GroupTimeline& group, const WaitCounters& counters) : group_(group), counters_(counters) {}

    void reset(WaveId id);
    WaveId id() const { return id_; }

    // Gives the event its moment, and follows a write until it has finished.
    void record(Event& event, Space space);
    void finish_awaited();
    void signal_barrier();
    void pass_barrier();
    void end();
    void invalidate(u8 caches);
    void write_back();
    void note_cached_load(u64 address);
    // A moment for others to acquire, which follows all that the wave has done.
    Moment release();

    // Orders what follows the current instruction after the moment, which it has seen the effect of.
    void acquire(const Moment* moment, Space space);
    void acquire_at_once(const Moment* moment);
    // For when it has seen the effect of another wave of its workgroup.
    void note_handover();
    // For a write whose value a wave has seen, at that scope.
    static void note_seen(Event& write, Scope scope);

    // What an access needs to be coherent with one of that wave.
    Scope scope_towards(WaveId other, Space space) const;
    // With `is_hasty`, it may say no rather than search far.
    bool follows(WaveId other, u32 time, bool is_hasty = false);
    // The same, but from program order and barriers alone, with no search.
    bool surely_follows(WaveId other, u32 time) const {
        return other == id_ || (other.workgroup() == id_.workgroup() && time <= barrier_times_[other.index()]);
    }
    // For a write that precedes the load: what is missing for the load to be sure to see it, or null.
    const char* obstacle(const Event& write, const Instruction& load, Space space, u64 address);
    bool scalar_cache_shows(const Event& write);

private:
    friend class GroupTimeline;

    struct UnfinishedWrite {
        Ticket ticket;
        Event* event;
        bool publishes;
    };
    struct UnfinishedAcquire {
        Ticket ticket;
        const Moment* moment;
    };

    Moment now() const { return {id_, time_, history_}; }
    CacheState& near_cache() { return group_.is_split_ ? near_cache_ : group_.near_cache_; }
    void advance_past(const Moment* moment);
    void finish(const UnfinishedWrite& write) const;
    void finish_all(Space space);
    // Only chips with waves of 64 lanes write back, so no wave has this number.
    WaveId l2() const { return WaveId::of(id_.workgroup(), max_workgroup_waves - 1); }
    std::deque<UnfinishedWrite>& unfinished(Space space) { return unfinished_[static_cast<unsigned>(space)]; }

    GroupTimeline& group_;
    const WaitCounters& counters_;
    WaveId id_;
    u32 time_ = 0;
    const Moment* history_ = nullptr; // the last synchronisation
    const Moment* last_acquired_ = nullptr;
    Moment signal_; // of a barrier, or the wave's end
    bool used_lds_since_signal_ = false;
    bool acquired_in_lds_ = false; // since the last barrier
    std::array<u32, max_workgroup_waves> barrier_times_{};
    std::array<std::deque<UnfinishedWrite>, space_count> unfinished_;
    std::vector<UnfinishedAcquire> acquires_;
    Past past_;
    CacheState near_cache_; // where the workgroup is split
};

} // namespace emu

// Judges one wave's accesses, a dword at a time, against the earlier ones that the shadow remembers.
// docs/internals/memory-model.md gives the rules and their reasons.
#pragma once

#include "machine/findings.h"
#include "machine/shadow.h"
#include "machine/timeline.h"

namespace emu {

struct Region;

Place place_of(Space space, u64 address);

// Up to four bytes of one lane's access.
struct Touch {
    Space space;
    Cell& cell;
    u32 bytes;              // a mask
    const Moment*& atomics; // follows the atomic updates of this memory and its neighbours
    // For messages.
    const Region* region;
    u64 address;
    int lane;
};

class Observer {
public:
    Observer(const Chip& chip, Findings& findings, GroupTimeline& group, Timeline& timeline,
             std::array<EventTable*, space_count> events)
        : chip_(chip), findings_(findings), group_(group), timeline_(timeline), events_(events) {}

    void begin(const Instruction& inst) {
        inst_ = &inst;
        numbers_ = {};
        judged_write_ = nullptr;
        linked_ = nullptr;
    }

    // Values lie where they do in the dword. Both return whether the instruction would treat an equal cell alike.
    // This one may replace the value by an older one.
    bool read(const Touch& touch, u32& value);
    bool write(const Touch& touch, u32 old_value, u32 value);
    // `exchanges` if the new value is not computed from the old one, as in taking a lock.
    void update(const Touch& touch, u32 old_value, bool changes, bool exchanges);

    Stamp first_stamp(Space space) const { return events_[static_cast<unsigned>(space)]->first() << 4; }

private:
    // Null if the stamp is forgotten or is for other bytes.
    Event* overlapping(const Touch& touch, Stamp stamp) const;
    Event& event(Space space, Stamp stamp) const { return (*events_[static_cast<unsigned>(space)])[event_of(stamp)]; }
    Mixture last_writes(const Touch& touch) const;
    Stamp stamp(Space space, Event::Kind kind, bool repeats_value = false);
    Scope possible_scope(const Instruction& inst, Event::Kind kind) const;
    bool is_surely_atomic(const Instruction& inst, Event::Kind kind, Scope needed) const;

    bool is_atomic_load(const Touch& touch, const Event& write) const;
    bool read_written(const Touch& touch, Event& write, u32 bytes, u32& value);
    void check_other_update(const Touch& touch);
    bool sees(const Touch& touch, Event& write, bool differs);
    bool sees_ordered(const Touch& touch, Event& write, bool differs);
    void acquire(const Touch& touch, const Moment* moment, WaveId writer);
    void synchronise(const Touch& touch, Event& write);
    const Moment* lasting(const Touch& touch, const Event& write);
    bool merges_loads(const Touch& touch) const;
    // The stamp of this instruction's unordered read by another wave of the workgroup, if loads are merged.
    Stamp* twin_read(const Touch& touch);
    void note_read(const Touch& touch);
    void note_write(const Touch& touch, Stamp own, u32 old_value);
    void note_atomic_store(const Event& write);
    const Moment* judge_before_update(const Touch& touch, Event& earlier, bool changes, bool exchanges);
    void check_readers(const Touch& touch, Event::Kind kind);
    void report(Finding::Kind kind, const Touch& touch, const Event& earlier, Event::Kind later);

    const Chip& chip_;
    Findings& findings_;
    GroupTimeline& group_;
    Timeline& timeline_;
    std::array<EventTable*, space_count> events_;

    const Instruction* last_atomic_store_ = nullptr; // that the findings were told of

    // Of the current instruction.
    const Instruction* inst_ = nullptr;
    std::array<std::array<u32, Event::kind_count + 1>, space_count> numbers_{}; // the last is for repeated values
    const Event* judged_write_ = nullptr;
    bool sees_judged_write_ = false;
    const Moment* linked_ = nullptr;
};

} // namespace emu

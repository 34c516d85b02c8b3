#include "machine/observer.h"

#include "base/error.h"
#include "machine/memory.h"

#include <cinttypes>

namespace emu {
namespace {

u32 bits_of_bytes(u32 bytes) {
    return (bytes * 0x00204081 & 0x01010101) * 0xff;
}

u32 blend(u32 value, u32 other, u32 bytes) {
    return value ^ ((value ^ other) & bits_of_bytes(bytes));
}

std::string describe_location(const Touch& touch) {
    if (!touch.region) return format("offset %" PRIu64 " of LDS", touch.address);
    return format("offset %" PRIu64 " of %s", touch.address - touch.region->base, touch.region->name.c_str());
}

} // namespace

Event* Observer::overlapping(const Touch& touch, Stamp stamp) const {
    return stamp >= first_stamp(touch.space) && (stamp & touch.bytes) != 0 ? &event(touch.space, stamp) : nullptr;
}

Stamp Observer::stamp(Space space, Event::Kind kind) {
    u32& number = numbers_[static_cast<unsigned>(space)][kind];
    if (number == 0) {
        number = events_[static_cast<unsigned>(space)]->add();
        timeline_.record(*new (&event(space, number << 4)) Event{.inst = inst_, .kind = kind}, space);
    }
    return number << 4;
}

// The widest scope at which the access might be an atomic one.
Scope Observer::possible_scope(const Instruction& inst, Event::Kind kind) const {
    return kind == Event::write && !chip_.has(Feature::scoped_stores) ? Scope::device : inst.modifiers.scope;
}

bool Observer::is_surely_atomic(const Instruction& inst, Event::Kind kind, Scope needed) const {
    if (inst.has(atomic_update)) return inst.modifiers.scope >= needed;
    return inst.modifiers.scope >= std::max(needed, Scope::workgroup) &&
           (kind == Event::read || chip_.has(Feature::scoped_stores));
}

void Observer::report(Finding::Kind kind, const Touch& touch, const Event& earlier, Event::Kind later) {
    constexpr const char* verbs[] = {"read", "written", "updated"};
    const Scope needed = timeline_.scope_towards(earlier.at.wave, touch.space);
    const bool reads_first = earlier.kind == Event::read;
    const Instruction& load = reads_first ? *earlier.inst : *inst_;
    const Instruction& store = reads_first ? *inst_ : *earlier.inst;
    const Event::Kind store_kind = reads_first ? later : earlier.kind;
    const bool may_lapse = (reads_first || later == Event::read) && possible_scope(store, store_kind) >= needed;
    const bool lapses_if_polling = may_lapse && kind == Finding::race && needed == Scope::compute_unit;
    const bool lapses_if_updating =
        may_lapse && (kind == Finding::stale_read || is_surely_atomic(store, store_kind, needed));
    const bool is_final = kind == Finding::race && !lapses_if_polling && !lapses_if_updating;
    if (!is_final && findings_.has(kind, *earlier.inst, *inst_)) return;

    const auto is_too_narrow = [&](const Instruction& inst, Event::Kind how) {
        return is_surely_atomic(inst, how, Scope::compute_unit) && !is_surely_atomic(inst, how, needed);
    };
    const char* reason = "with no barrier or atomic ordering between them";
    if (kind == Finding::stale_read)
        reason = timeline_.obstacle(earlier, *inst_, touch.space, touch.address);
    else if (is_too_narrow(*earlier.inst, earlier.kind) || is_too_narrow(*inst_, later))
        reason = "with no ordering between them, and a scope that does not cover both";
    findings_.add({kind,
                   {earlier.inst, earlier.at.wave, verbs[earlier.kind]},
                   {inst_, timeline_.id(), verbs[later]},
                   touch.lane,
                   describe_location(touch),
                   reason ? reason : "the store had not finished",
                   &load,
                   lapses_if_polling,
                   lapses_if_updating});
    if (is_final) throw RaceFound{};
}

// Events in LDS are forgotten at the next barrier.
const Moment* Observer::lasting(const Touch& touch, const Event& write) {
    return touch.space == Space::lds ? group_.keep(write.at) : &write.at;
}

void Observer::synchronise(const Touch& touch, Event& write) {
    Timeline::note_seen(write, timeline_.scope_towards(write.at.wave, touch.space));
    timeline_.acquire(write.kind == Event::update && touch.atomics ? touch.atomics : lasting(touch, write),
                      touch.space);
}

bool Observer::sees_ordered(const Touch& touch, Event& write, bool differs) {
    if (inst_->unit == Unit::smem && inst_->modifiers.scope == Scope::compute_unit)
        return timeline_.scalar_cache_shows(write);
    if (!timeline_.obstacle(write, *inst_, touch.space, touch.address) || findings_.is_listed(*write.inst, *inst_))
        return true;
    const Scope needed = timeline_.scope_towards(write.at.wave, touch.space);
    if (is_surely_atomic(*inst_, Event::read, needed) && possible_scope(*write.inst, write.kind) >= needed) {
        // Relaxed atomics may overtake one another, but each arrives in the end.
        Timeline::note_seen(write, needed);
        return !timeline_.follows(write.at.wave, write.at.time + 1);
    }
    if (differs) report(Finding::stale_read, touch, write, Event::read);
    return false;
}

bool Observer::is_atomic_load(const Touch& touch, const Event& write) const {
    const Scope needed = timeline_.scope_towards(write.at.wave, touch.space);
    return is_surely_atomic(*inst_, Event::read, needed) ||
           (needed == Scope::compute_unit && inst_->unit != Unit::smem && findings_.is_polling(*inst_));
}

bool Observer::sees(const Touch& touch, Event& write, bool differs) {
    if (write.at.wave == timeline_.id()) return inst_->unit != Unit::smem || sees_ordered(touch, write, differs);
    if (write.repeats_value.load(std::memory_order_relaxed)) return true;
    if (timeline_.follows(write.at.wave, write.at.time)) return sees_ordered(touch, write, differs);

    const Scope needed = timeline_.scope_towards(write.at.wave, touch.space);
    if ((is_atomic_load(touch, write) && possible_scope(*write.inst, write.kind) >= needed) ||
        findings_.is_listed(*write.inst, *inst_)) {
        synchronise(touch, write);
        return true;
    }
    // The writer made this same load first, so the value that it saw is the one to give.
    if (const Stamp* twin = twin_read(touch);
        twin && event(touch.space, *twin).at.wave == write.at.wave && *twin < touch.cell.write)
        return false;
    report(Finding::race, touch, write, Event::read);
    // The old value makes a load that polls show itself.
    return needed != Scope::compute_unit || inst_->unit == Unit::smem;
}

bool Observer::merges_loads(const Touch& touch) const {
    return findings_.allows_redundant_loads() && touch.space == Space::global;
}

Stamp* Observer::twin_read(const Touch& touch) {
    if (!merges_loads(touch)) return nullptr;
    const WaveId self = timeline_.id();
    for (Stamp& slot : touch.cell.reads) {
        const Event* read = overlapping(touch, slot);
        if (read && read->inst == inst_ && read->at.wave != self && read->at.wave.workgroup() == self.workgroup() &&
            !timeline_.surely_follows(read->at.wave, read->at.time))
            return &slot;
    }
    return nullptr;
}

// A wave's read replaces one that is known to precede it. Otherwise readers from different workgroups are kept.
void Observer::note_read(const Touch& touch) {
    const WaveId self = timeline_.id();
    if (Stamp* twin = twin_read(touch)) {
        if (self.index() < event(touch.space, *twin).at.wave.index())
            *twin = stamp(touch.space, Event::read) | touch.bytes;
        return;
    }
    std::array<u32, 2> workgroups{};
    for (const unsigned index : {0, 1}) {
        Stamp& slot = touch.cell.reads[index];
        if (slot < first_stamp(touch.space)) {
            slot = stamp(touch.space, Event::read) | touch.bytes;
            return;
        }
        const Moment& other = event(touch.space, slot).at;
        workgroups[index] = other.wave.workgroup();
        if (timeline_.surely_follows(other.wave, other.time)) {
            const Stamp own = stamp(touch.space, Event::read);
            const bool is_simultaneous = other.wave == self && other.time == event(touch.space, own).at.time;
            slot = own | touch.bytes | (is_simultaneous ? bytes_of(slot) : 0);
            return;
        }
    }
    if (workgroups[0] == workgroups[1] && workgroups[0] != self.workgroup())
        touch.cell.reads[1] = stamp(touch.space, Event::read) | touch.bytes;
}

bool Observer::read(const Touch& touch, u32& value) {
    bool is_plain = true;
    if (Event* write = overlapping(touch, touch.cell.write)) {
        const u32 old_value = blend(value, touch.cell.old, touch.cell.write & touch.bytes);
        // One verdict for all the dwords of a write, so that a wide atomic load is not torn.
        if (write != judged_write_) sees_judged_write_ = sees(touch, *write, old_value != value);
        const bool may_be_unreported =
            !sees_judged_write_ && old_value == value && inst_->modifiers.scope != Scope::device;
        judged_write_ = may_be_unreported ? nullptr : write;
        if (!sees_judged_write_) value = old_value;
        is_plain = sees_judged_write_;
        // Even a wave's own update hands on what the earlier ones released.
        if (write->kind == Event::update && sees_judged_write_ && is_atomic_load(touch, *write)) {
            timeline_.acquire(touch.atomics, touch.space);
            is_plain = false;
        }
    }
    note_read(touch);
    return is_plain;
}

void Observer::check_readers(const Touch& touch, Event::Kind kind) {
    for (Stamp& slot : touch.cell.reads) {
        const Event* read = overlapping(touch, slot);
        // The writer's own read stays for its twins to find.
        if (!read || (read->at.wave == timeline_.id() && merges_loads(touch))) continue;
        slot &= ~touch.bytes;
        if (bytes_of(slot) == 0) slot = 0;
        const Scope needed = timeline_.scope_towards(read->at.wave, touch.space);
        if (is_surely_atomic(*read->inst, Event::read, needed) && possible_scope(*inst_, kind) >= needed) continue;
        if (!timeline_.follows(read->at.wave, read->at.time) && !findings_.is_listed(*read->inst, *inst_))
            report(Finding::race, touch, *read, kind);
    }
}

void Observer::note_write(const Touch& touch, Event::Kind kind, u32 old_value) {
    Cell& cell = touch.cell;
    const Stamp own = stamp(touch.space, kind);
    const u32 written_bytes = event_of(cell.write) == event_of(own) ? bytes_of(cell.write) : 0;
    cell.old = blend(cell.old, old_value, touch.bytes & ~written_bytes);
    cell.write = own | written_bytes | touch.bytes;
}

bool Observer::write(const Touch& touch, u32 old_value, u32 value) {
    const Event* earlier = overlapping(touch, touch.cell.write);
    const bool is_own = earlier && event_of(touch.cell.write) == event_of(stamp(touch.space, Event::write));
    if (earlier && !timeline_.follows(earlier->at.wave, earlier->at.time)) {
        const Scope needed = timeline_.scope_towards(earlier->at.wave, touch.space);
        const bool is_atomic =
            is_surely_atomic(*inst_, Event::write, needed) && is_surely_atomic(*earlier->inst, earlier->kind, needed);
        if (!is_atomic && old_value == value) {
            note_write(touch, Event::write, old_value);
            event(touch.space, touch.cell.write).repeats_value.store(true, std::memory_order_relaxed);
            return false;
        }
        if (!is_atomic && !findings_.is_listed(*earlier->inst, *inst_))
            report(Finding::race, touch, *earlier, Event::write);
    }
    check_readers(touch, Event::write);
    note_write(touch, Event::write, old_value);
    return !is_own;
}

void Observer::update(const Touch& touch, u32 old_value, bool changes, bool exchanges) {
    // Floats are summed, never used to synchronise.
    const bool orders = !inst_->has(float_atomic);
    const Moment* source = touch.atomics;
    Event* earlier = overlapping(touch, touch.cell.write);
    if (earlier && earlier->at.wave != timeline_.id()) {
        const Scope needed = timeline_.scope_towards(earlier->at.wave, touch.space);
        const bool is_atomic = is_surely_atomic(*inst_, Event::update, needed) &&
                               (is_surely_atomic(*earlier->inst, earlier->kind, needed) ||
                                (possible_scope(*earlier->inst, earlier->kind) >= needed && (exchanges || !changes)));
        const bool is_ordered =
            (!is_atomic || earlier->kind == Event::write) && (timeline_.follows(earlier->at.wave, earlier->at.time) ||
                                                              earlier->repeats_value.load(std::memory_order_relaxed));
        if (!is_atomic && !is_ordered && !findings_.is_listed(*earlier->inst, *inst_))
            report(Finding::race, touch, *earlier, Event::update);
        if (is_atomic || !is_ordered) Timeline::note_seen(*earlier, needed);
        if (!is_ordered && earlier->kind == Event::write && orders) {
            source = group_.join(source, lasting(touch, *earlier));
            if (changes) touch.atomics = source;
        }
    }
    if (orders && !inst_->dst.empty() && source != linked_) timeline_.acquire(source, touch.space);
    if (!changes) return note_read(touch);
    check_readers(touch, Event::update);
    note_write(touch, Event::update, old_value);
    if (orders && (!linked_ || touch.atomics != linked_))
        linked_ = touch.atomics = group_.join(touch.atomics, lasting(touch, event(touch.space, touch.cell.write)));
}

} // namespace emu

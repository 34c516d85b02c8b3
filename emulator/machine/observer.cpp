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

bool uses_scalar_cache(const Instruction& load) {
    return load.unit == Unit::smem && load.modifiers.scope == Scope::compute_unit;
}

std::string describe_location(const Touch& touch) {
    if (!touch.region) return format("offset %" PRIu64 " of LDS", touch.address);
    return format("offset %" PRIu64 " of %s", touch.address - touch.region->base, touch.region->name.c_str());
}

} // namespace

Place place_of(Space space, u64 address) {
    return space == Space::lds ? join(address, shared_aperture) : address;
}

Event* Observer::overlapping(const Touch& touch, Stamp stamp) const {
    return stamp >= first_stamp(touch.space) && (stamp & touch.bytes) != 0 ? &event(touch.space, stamp) : nullptr;
}

Mixture Observer::last_writes(const Touch& touch) const {
    const Stamp stamp = touch.cell.write;
    if (stamp < first_stamp(touch.space)) return {};
    return bytes_of(stamp) != 0 ? Mixture{stamp}
                                : events_[static_cast<unsigned>(touch.space)]->mixture(event_of(stamp));
}

Stamp Observer::stamp(Space space, Event::Kind kind, bool repeats_value) {
    u32& number = numbers_[static_cast<unsigned>(space)][repeats_value ? Event::kind_count : unsigned{kind}];
    if (number == 0) {
        number = events_[static_cast<unsigned>(space)]->add();
        timeline_.record(*new (&event(space, number << 4))
                             Event{.inst = inst_, .kind = kind, .repeats_value = repeats_value},
                         space);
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
    const bool has_load = reads_first || later == Event::read;
    const bool may_lapse = has_load && possible_scope(store, store_kind) >= needed;
    const bool lapses_if_polling = may_lapse && kind == Finding::race && needed == Scope::compute_unit;
    const bool lapses_if_updating = kind == Finding::stale_read
                                        ? may_lapse || uses_scalar_cache(load)
                                        : may_lapse && is_surely_atomic(store, store_kind, needed);
    std::array<const Instruction*, 2> stores{};
    if (!has_load && touch.space == Space::global && possible_scope(*earlier.inst, earlier.kind) >= needed &&
        possible_scope(*inst_, later) >= needed)
        stores = {earlier.kind == Event::write ? earlier.inst : nullptr, later == Event::write ? inst_ : nullptr};
    const bool is_final =
        kind == Finding::race && !lapses_if_polling && !lapses_if_updating && !stores[0] && !stores[1];
    if (!is_final && findings_.has(kind, *earlier.inst, *inst_)) return;

    const auto is_too_narrow = [&](const Instruction& inst, Event::Kind how) {
        return is_surely_atomic(inst, how, Scope::compute_unit) && !is_surely_atomic(inst, how, needed);
    };
    const char* reason = "with no barrier or atomic ordering between them";
    if (kind == Finding::stale_read && uses_scalar_cache(*inst_))
        reason = "the load may hit in the scalar cache, which no fence invalidates";
    else if (kind == Finding::stale_read)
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
                   lapses_if_updating,
                   place_of(touch.space, touch.address),
                   stores});
    if (is_final) throw RaceFound{};
}

// Events in LDS are forgotten at the next barrier.
const Moment* Observer::lasting(const Touch& touch, const Event& write) {
    return touch.space == Space::lds ? group_.keep(write.at) : &write.at;
}

void Observer::acquire(const Touch& touch, const Moment* moment, WaveId writer) {
    if (writer != timeline_.id() && writer.workgroup() == timeline_.id().workgroup()) timeline_.note_handover();
    timeline_.acquire(moment, touch.space);
}

void Observer::synchronise(const Touch& touch, Event& write) {
    Timeline::note_seen(write, timeline_.scope_towards(write.at.wave, touch.space));
    acquire(touch, write.kind == Event::update && touch.atomics ? touch.atomics : lasting(touch, write), write.at.wave);
}

bool Observer::sees_ordered(const Touch& touch, Event& write, bool differs) {
    if (uses_scalar_cache(*inst_)) {
        if (timeline_.scalar_cache_shows(write) || findings_.is_listed(*write.inst, *inst_)) return true;
        if (differs && write.at.wave != timeline_.id()) report(Finding::stale_read, touch, write, Event::read);
        return false;
    }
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
    if (timeline_.surely_follows(write.at.wave, write.at.time))
        return write.repeats_value || sees_ordered(touch, write, differs);

    const Scope needed = timeline_.scope_towards(write.at.wave, touch.space);
    // A repeated value cannot be held back to see whether the load polls.
    const bool is_atomic = (is_atomic_load(touch, write) || (write.repeats_value && needed == Scope::compute_unit)) &&
                           possible_scope(*write.inst, write.kind) >= needed;
    if (write.repeats_value && !is_atomic) return true;
    if (timeline_.follows(write.at.wave, write.at.time, is_atomic))
        return write.repeats_value || sees_ordered(touch, write, differs);
    if (is_atomic || findings_.is_listed(*write.inst, *inst_)) {
        synchronise(touch, write);
        return true;
    }
    // The writer made this same load first, so the value that it saw is the one to give.
    if (const Stamp* twin = twin_read(touch);
        twin && event(touch.space, *twin).at.wave == write.at.wave && *twin < touch.cell.write)
        return false;
    report(Finding::race, touch, write, Event::read);
    if (needed != Scope::compute_unit || inst_->unit == Unit::smem) return true;
    // The old value makes a load that polls show itself. It may also end the wait, having been released before this
    // one.
    acquire(touch, group_.keep({write.at.wave, write.at.time - 1, write.at.earlier}), write.at.wave);
    return false;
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
        if (slot < first_stamp(touch.space) || event(touch.space, slot).kind == Event::update) {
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

void Observer::note_atomic_store(const Event& write) {
    if (write.inst != last_atomic_store_) findings_.note_atomic_store(*(last_atomic_store_ = write.inst));
}

// Returns what `read` does.
bool Observer::read_written(const Touch& touch, Event& write, u32 bytes, u32& value) {
    const u32 old_value = blend(value, touch.cell.old, bytes);
    // One verdict for all the dwords of a write, so that a wide atomic load is not torn.
    if (&write != judged_write_) sees_judged_write_ = sees(touch, write, old_value != value);
    const bool may_be_unreported = !sees_judged_write_ && old_value == value && inst_->modifiers.scope != Scope::device;
    judged_write_ = may_be_unreported ? nullptr : &write;
    if (!sees_judged_write_) {
        value = old_value;
        return false;
    }
    if (write.kind == Event::write) {
        if (is_surely_atomic(*inst_, Event::read, Scope::workgroup)) note_atomic_store(write);
        return true;
    }
    if (!is_atomic_load(touch, write)) {
        check_other_update(touch);
        return true;
    }
    // Even a wave's own update hands on what the earlier ones released.
    acquire(touch, touch.atomics, write.at.wave);
    return false;
}

// Updates that return nothing do not follow one another, so following the last is not enough.
void Observer::check_other_update(const Touch& touch) {
    const Event* update = overlapping(touch, touch.cell.reads[1]);
    if (update && update->kind == Event::update && !timeline_.follows(update->at.wave, update->at.time) &&
        !is_atomic_load(touch, *update) && !findings_.is_listed(*update->inst, *inst_))
        report(Finding::race, touch, *update, Event::read);
}

bool Observer::read(const Touch& touch, u32& value) {
    bool is_plain = true;
    for (const Stamp last : last_writes(touch))
        if (Event* write = overlapping(touch, last)) is_plain &= read_written(touch, *write, last & touch.bytes, value);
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

void Observer::note_write(const Touch& touch, Stamp own, u32 old_value) {
    Mixture writes{own | touch.bytes};
    unsigned count = 1;
    u32 new_bytes = touch.bytes;
    for (const Stamp last : last_writes(touch)) {
        if (event_of(last) == event_of(own)) {
            writes[0] |= last;
            new_bytes &= ~last;
        } else if ((bytes_of(last) & ~touch.bytes) != 0) {
            writes[count++] = last & ~touch.bytes;
        }
    }
    touch.cell.old = blend(touch.cell.old, old_value, new_bytes);
    touch.cell.write = count == 1 ? writes[0] : events_[static_cast<unsigned>(touch.space)]->add(writes) << 4;
}

bool Observer::write(const Touch& touch, u32 old_value, u32 value) {
    bool repeats_value = false;
    bool is_own = false;
    for (const Stamp last : last_writes(touch)) {
        const Event* earlier = overlapping(touch, last);
        if (!earlier) continue;
        is_own |= event_of(last) == numbers_[static_cast<unsigned>(touch.space)][Event::write];
        const Scope needed = timeline_.scope_towards(earlier->at.wave, touch.space);
        if (is_surely_atomic(*inst_, Event::write, needed) && is_surely_atomic(*earlier->inst, earlier->kind, needed))
            continue;
        const bool is_ordered = timeline_.follows(earlier->at.wave, earlier->at.time);
        if (blend(value, old_value, last & touch.bytes) == value)
            repeats_value |= !is_ordered || (earlier->repeats_value && earlier->at.wave == timeline_.id());
        else if (!is_ordered && !findings_.is_listed(*earlier->inst, *inst_))
            report(Finding::race, touch, *earlier, Event::write);
    }
    repeats_value &= value == old_value;
    if (!repeats_value) check_readers(touch, Event::write);
    note_write(touch, stamp(touch.space, Event::write, repeats_value), old_value);
    return !is_own && !repeats_value;
}

// Returns the moment of an atomic store that the update reads, or null.
const Moment* Observer::judge_before_update(const Touch& touch, Event& earlier, bool changes, bool exchanges) {
    const WaveId writer = earlier.at.wave;
    if (writer == timeline_.id()) return nullptr;
    const Scope needed = timeline_.scope_towards(writer, touch.space);
    const bool is_atomic = is_surely_atomic(*inst_, Event::update, needed) &&
                           (is_surely_atomic(*earlier.inst, earlier.kind, needed) ||
                            (possible_scope(*earlier.inst, earlier.kind) >= needed && (exchanges || !changes)));
    const bool is_ordered =
        (!is_atomic || earlier.kind == Event::write) && timeline_.follows(writer, earlier.at.time, is_atomic);
    if (!is_atomic && !is_ordered && !earlier.repeats_value && !findings_.is_listed(*earlier.inst, *inst_))
        report(Finding::race, touch, earlier, Event::update);
    if (is_atomic || !is_ordered) Timeline::note_seen(earlier, needed);
    if (writer.workgroup() == timeline_.id().workgroup() && !inst_->dst.empty()) timeline_.note_handover();
    return !is_ordered && earlier.kind == Event::write ? lasting(touch, earlier) : nullptr;
}

void Observer::update(const Touch& touch, u32 old_value, bool changes, bool exchanges) {
    // Floats are summed, never used to synchronise.
    const bool orders = !inst_->has(float_atomic);
    const Moment* source = touch.atomics;
    Stamp other_update = touch.cell.reads[1];
    for (const Stamp last : last_writes(touch)) {
        Event* earlier = overlapping(touch, last);
        if (!earlier) continue;
        if (const Moment* store = judge_before_update(touch, *earlier, changes, exchanges); store && orders)
            source = group_.join(source, store, WaveId::updates);
        if (earlier->kind == Event::update && earlier->at.wave.workgroup() != timeline_.id().workgroup())
            other_update = last;
    }
    if (orders && !inst_->dst.empty() && source != linked_) timeline_.acquire(source, touch.space);
    if (!changes) return note_read(touch);
    check_readers(touch, Event::update);
    const Stamp own = stamp(touch.space, Event::update);
    note_write(touch, own, old_value);
    if (const Event* other = overlapping(touch, other_update); other && other->kind == Event::update)
        touch.cell.reads[1] = other_update;
    if (orders && (!linked_ || source != linked_))
        linked_ = touch.atomics = group_.join(source, lasting(touch, event(touch.space, own)), WaveId::updates);
}

} // namespace emu

#include "machine/timeline.h"

namespace emu {
namespace {

bool stays_in_l2(const Event& write, const Chip& chip) {
    return chip.has(Feature::l2_per_die) && write.inst->modifiers.scope != Scope::device;
}

// Grows whenever a wave synchronises with one on another compute unit.
u32 near_synchronisations(u32 acquires, bool is_split, u32 barrier_time) {
    return acquires + (is_split ? barrier_time : 0);
}

} // namespace

void GroupTimeline::reset() {
    waves_.clear();
    dirty_.clear();
    in_order_.clear();
    written_back_ = 0;
    barrier_ = nullptr;
    for (CacheState* cache : {&near_cache_, &far_cache_, &scalar_cache_}) cache->reset();
}

const Moment* GroupTimeline::join(const Moment* first, const Moment* second, u32 kind) {
    return first ? keep({{kind}, std::max(first->time, second->time), first, second}) : second;
}

bool GroupTimeline::complete_barrier() {
    bool orders_lds = true;
    in_order_.clear();
    barrier_ = nullptr;
    for (Timeline* wave : waves_) {
        barrier_times_[wave->id_.index()] = wave->signal_.time;
        barrier_ = join(barrier_, keep(wave->signal_));
        orders_lds &= !wave->used_lds_since_signal_;
    }
    return orders_lds;
}

void Timeline::reset(WaveId id) {
    id_ = id;
    time_ = 1;
    history_ = last_acquired_ = nullptr;
    used_lds_since_signal_ = acquired_in_lds_ = false;
    barrier_times_ = {};
    past_.clear();
    near_cache_.reset();
    group_.waves_.push_back(this);
}

// A write has a time to itself, since any store may be one that releases what came before it.
void Timeline::record(Event& event, Space space) {
    used_lds_since_signal_ |= space == Space::lds;
    if (event.kind == Event::read) {
        event.at = now();
        return;
    }
    ++time_;
    event.at = now();
    ++time_;
    // LDS itself refuses to be used while a load into it is in flight.
    if (event.inst->has(loads_to_lds)) return note_seen(event, Scope::workgroup);
    const bool is_dirty = space == Space::global && stays_in_l2(event, group_.chip_);
    if (is_dirty)
        group_.dirty_.push_back(&event);
    else if (space == Space::global && !group_.is_split_)
        group_.in_order_.push_back(&event);
    unfinished(space).push_back(
        {space == Space::lds ? counters_.latest_in_lds() : counters_.latest_in_memory(), &event, !is_dirty});
}

// Another wave may have seen it already.
void Timeline::finish(const UnfinishedWrite& write) const {
    Event& event = *write.event;
    if (event.finished.load(std::memory_order_relaxed) == 0) event.finished.store(time_, std::memory_order_relaxed);
    if (write.publishes && event.published.load(std::memory_order_relaxed) == 0)
        event.published.store(emu::join(time_, id_.number), std::memory_order_relaxed);
}

void Timeline::finish_all(Space space) {
    for (const UnfinishedWrite& write : unfinished(space)) finish(write);
    unfinished(space).clear();
}

void Timeline::finish_awaited() {
    for (auto& writes : unfinished_)
        for (; !writes.empty() && counters_.is_finished(writes.front().ticket); writes.pop_front())
            finish(writes.front());
    std::erase_if(acquires_, [&](const UnfinishedAcquire& acquire) {
        if (!counters_.is_finished(acquire.ticket)) return false;
        group_.acquires_ += acquire.moment->wave != l2();
        advance_past(acquire.moment);
        return true;
    });
}

Moment Timeline::release() {
    return {id_, time_++, history_};
}

void Timeline::signal_barrier() {
    if (!group_.is_split_) finish_all(Space::global);
    signal_ = release();
    used_lds_since_signal_ = !unfinished(Space::lds).empty();
}

void Timeline::pass_barrier() {
    barrier_times_ = group_.barrier_times_;
    acquired_in_lds_ = false;
    advance_past(group_.barrier_);
}

// The hardware waits for everything before it frees a wave.
void Timeline::end() {
    for (const Space space : {Space::global, Space::lds}) finish_all(space);
    acquires_.clear();
    signal_ = now();
    used_lds_since_signal_ = false;
}

void Timeline::advance_past(const Moment* moment) {
    time_ = std::max(time_, moment->time) + 1;
    history_ = group_.keep({id_, time_ - 1, history_, moment});
}

void Timeline::acquire(const Moment* moment, Space space) {
    if (!moment || moment == last_acquired_) return;
    last_acquired_ = moment;
    acquired_in_lds_ |= space == Space::lds;
    if (space == Space::lds || moment->wave.workgroup() == id_.workgroup())
        advance_past(moment);
    else
        acquires_.push_back({counters_.latest_in_memory(), moment});
}

// One compute unit keeps its global accesses in order, so this wave may pass on what the other did not wait for.
void Timeline::note_handover() {
    for (Event* write : group_.in_order_) note_seen(*write, Scope::device);
    group_.in_order_.clear();
}

void Timeline::acquire_at_once(const Moment* moment) {
    ++group_.acquires_;
    advance_past(moment);
}

void Timeline::note_seen(Event& write, Scope scope) {
    write.finished.store(write.at.time, std::memory_order_relaxed);
    if (scope == Scope::device)
        write.published.store(emu::join(write.at.time, write.at.wave.number), std::memory_order_relaxed);
}

void Timeline::invalidate(u8 caches) {
    if (caches & Cache::near) near_cache().invalidate(history_);
    if (caches & Cache::far) group_.far_cache_.invalidate(history_);
    if (caches & Cache::scalar) group_.scalar_cache_.invalidate(group_.keep(now()));
}

void Timeline::note_cached_load(u64 address) {
    near_cache().note_load(address,
                           near_synchronisations(group_.acquires_, group_.is_split_, barrier_times_[id_.index()]));
    group_.far_cache_.note_load(address, group_.acquires_);
}

// Each write-back covers the earlier ones, whichever waves ran them.
void Timeline::write_back() {
    const u32 time = group_.written_back_ = std::max(group_.written_back_ + 1, time_);
    for (Event* write : group_.dirty_)
        if (write->published.load(std::memory_order_relaxed) == 0)
            write->published.store(emu::join(time, l2().number), std::memory_order_relaxed);
    group_.dirty_.clear();
    acquires_.push_back({counters_.latest_in_memory(), group_.keep({l2(), time})});
}

Scope Timeline::scope_towards(WaveId other, Space space) const {
    if (other.workgroup() != id_.workgroup()) return Scope::device;
    return space == Space::global && group_.is_split_ ? Scope::workgroup : Scope::compute_unit;
}

bool Timeline::follows(WaveId other, u32 time, bool is_hasty) {
    if (surely_follows(other, time)) return true;
    past_.add(history_);
    return past_.includes(other, time, is_hasty);
}

const char* Timeline::obstacle(const Event& write, const Instruction& load, Space space, u64 address) {
    constexpr const char* unfinished = "the store was not waited for before its wave synchronised";
    const Scope needed = scope_towards(write.at.wave, space);
    if (needed == Scope::compute_unit && space == Space::global) return nullptr;
    // LDS keeps a write in order with a later flag.
    if (space == Space::lds && acquired_in_lds_ && !surely_follows(write.at.wave, write.at.time)) return nullptr;

    WaveId wave = write.at.wave;
    u32 time = write.finished.load(std::memory_order_relaxed);
    if (needed == Scope::device) {
        const u64 published = write.published.load(std::memory_order_relaxed);
        wave = {field(published, 32, 32)};
        time = field(published, 0, 32);
    }
    if (time == 0 || !follows(wave, time))
        return needed == Scope::device && stays_in_l2(write, group_.chip_)
                   ? "the store was not written back from its L2 before its workgroup synchronised"
                   : unfinished;

    const Scope scope = load.modifiers.scope;
    if (scope >= needed) return nullptr;
    // ROCm's grid barrier, like much other code, invalidates before it synchronises and not after.
    // It is also all that orders the waves of one workgroup.
    const bool may_invalidate_early =
        needed == Scope::device ||
        (surely_follows(wave, time) && group_.far_cache_.has_stayed_empty(address, group_.acquires_));
    const auto is_fresh = [&](CacheState& cache, u32 synchronisations) {
        return cache.has_dropped_old_value(wave, time) ||
               (may_invalidate_early && cache.has_stayed_empty(address, synchronisations));
    };
    if (scope == Scope::compute_unit &&
        !is_fresh(near_cache(), near_synchronisations(group_.acquires_, group_.is_split_, barrier_times_[id_.index()])))
        return "the load may hit in its compute unit's cache, which was not invalidated after it synchronised";
    if (needed == Scope::device && !is_fresh(group_.far_cache_, group_.acquires_))
        return "the load may hit in a cache that was not invalidated at the device's scope after it synchronised";
    return nullptr;
}

bool Timeline::scalar_cache_shows(const Event& write) {
    return group_.scalar_cache_.has_dropped_old_value(write.at.wave, write.at.time);
}

} // namespace emu

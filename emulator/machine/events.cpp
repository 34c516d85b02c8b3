#include "machine/events.h"

#include "base/error.h"

namespace emu {

u32 EventTable::add() {
    const u32 index = count_.fetch_add(1, std::memory_order_relaxed);
    if (index >= allocated_.load(std::memory_order_acquire)) {
        if (index >= capacity)
            fault(format("the launch has over %u memory instructions to check for races: --ideal-memory runs it",
                         capacity));
        const std::scoped_lock lock(growth_);
        while (allocated_ <= index) {
            const u32 size = allocated_ + first_chunk_size;
            // Left untouched, since half of the last chunk is never used.
            chunks_[std::countr_zero(size / first_chunk_size)].reset(
                static_cast<Event*>(::operator new(size * sizeof(Event))));
            allocated_ += size;
        }
    }
    return first_ + index;
}

u32 EventTable::add(const Mixture& mixture) {
    const u32 number = add();
    new (&(*this)[number]) Mixture(mixture);
    return number;
}

bool EventTable::forget_all() {
    first_ += count_;
    count_.store(0, std::memory_order_relaxed);
    if (first_ < capacity) return false;
    first_ = 1;
    return true;
}

} // namespace emu

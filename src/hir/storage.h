// Memory for what a module keeps, and the table that finds equal things in it.
#pragma once

#include "support/arena.h"
#include "support/bits.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace swell::hir {

class Storage {
public:
    template <typename T>
    std::span<T> allocate(size_t count) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
        return {static_cast<T*>(arena.allocate(align_up(count * sizeof(T), 8))), count};
    }
    template <typename T>
    std::span<const T> keep(std::span<const T> items) {
        const std::span<T> copy = allocate<T>(items.size());
        std::uninitialized_copy(items.begin(), items.end(), copy.begin());
        return copy;
    }
    template <typename T>
    std::span<const T> keep(const std::vector<T>& items) {
        return keep(std::span<const T>(items));
    }
    std::string_view keep(std::string_view text) { return {keep(std::span<const char>(text)).data(), text.size()}; }
    template <typename T>
    T* make(const T& model) {
        return std::construct_at(allocate<T>(1).data(), model);
    }

private:
    Arena arena;
};

constexpr uint64_t mix_hash(uint64_t hash, uint64_t word) {
    constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
    const uint64_t product = (hash ^ word) * multiplier;
    return (product ^ product >> 32) * multiplier;
}

// A hash set of handles. One that converts to false is no entry.
template <typename Handle>
class InternTable {
public:
    // The entry that `matches` accepts, or else a vacant one, which the caller must fill. Valid until the next call.
    template <typename Matches>
    Handle& entry(uint64_t hash, Matches matches) {
        if (count * 2 >= slots.size()) grow();
        const auto kept = static_cast<uint32_t>(hash >> 32);
        for (size_t index = kept;; ++index) {
            Slot& slot = slots[index & (slots.size() - 1)];
            if (!slot.handle) {
                ++count;
                slot.hash = kept;
                return slot.handle;
            }
            if (slot.hash == kept && matches(slot.handle)) return slot.handle;
        }
    }

private:
    struct Slot {
        Handle handle = {};
        uint32_t hash = 0;
    };

    void grow() {
        std::vector<Slot> old(std::max<size_t>(slots.size() * 4, 128));
        old.swap(slots);
        for (const Slot& slot : old) {
            size_t index = slot.hash;
            while (slot.handle && slots[index & (slots.size() - 1)].handle) ++index;
            if (slot.handle) slots[index & (slots.size() - 1)] = slot;
        }
    }

    std::vector<Slot> slots;
    size_t count = 0;
};

} // namespace swell::hir

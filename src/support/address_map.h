#pragma once

#include <bit>
#include <cstdint>
#include <stddef.h> // NOLINT(modernize-deprecated-headers): the unqualified size_t
#include <vector>

namespace swell {

// A hash table keyed by the addresses of objects. Neighbours in memory are neighbours in the table, so a walk over a
// large function misses the cache no more often here than in the function itself. Adding moves the entries.
template <typename T>
class AddressMap {
public:
    explicit AddressMap(size_t expected_count) : slots(slot_count_for(expected_count)) {
        entries.reserve(expected_count);
    }

    T* find(const void* key) {
        const uint32_t number = slot_of(key);
        return number != 0 ? &entries[number - 1].value : nullptr;
    }

    T& operator[](const void* key) {
        if (entries.size() * 2 > slots.size()) grow();
        uint32_t& number = slot_of(key);
        if (number == 0) {
            entries.push_back({key});
            number = static_cast<uint32_t>(entries.size());
        }
        return entries[number - 1].value;
    }

private:
    struct Entry {
        const void* key;
        T value = {};
    };

    static size_t slot_count_for(size_t count) { return std::bit_ceil(3 * count + 16); }

    // After a collision the search leaps, since the slots nearby are probably taken too.
    uint32_t& slot_of(const void* key) {
        const auto address = reinterpret_cast<uintptr_t>(key);
        for (size_t index = address / 32;; index += (address * 0x9e3779b97f4a7c15 >> 32) | 1) {
            uint32_t& number = slots[index & (slots.size() - 1)];
            if (number == 0 || entries[number - 1].key == key) return number;
        }
    }

    void grow() {
        slots.assign(slot_count_for(entries.size()), 0);
        for (uint32_t index = 0; index < entries.size(); ++index) slot_of(entries[index].key) = index + 1;
    }

    std::vector<uint32_t> slots; // an entry's index plus one, or 0
    std::vector<Entry> entries;
};

} // namespace swell

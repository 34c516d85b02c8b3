#pragma once

#include "support/ids.h"

#include <span>

namespace swell {

// A list for each id, all in one array, so that a walk in the order of writing stays in the cache.
// Lists are written one at a time, and adding to one moves them all.
template <typename Key, typename T>
class IdLists {
public:
    explicit IdLists(size_t count) : extents(count) {}

    std::span<const T> operator[](Key key) const { return {items.data() + extents[key].first, extents[key].size}; }
    std::span<T> operator[](Key key) { return {items.data() + extents[key].first, extents[key].size}; }

    void append(Key key, const T& item) {
        if (extents[key].size++ == 0) extents[key].first = static_cast<uint32_t>(items.size());
        items.push_back(item);
    }

private:
    struct Extent {
        uint32_t first = 0, size = 0;
    };

    IdVector<Key, Extent> extents;
    std::vector<T> items;
};

} // namespace swell

// The work-items of a launch.
#pragma once

#include "base/bits.h"

#include <algorithm>
#include <array>

namespace emu {

using Triple = std::array<u32, 3>;

// The place of an element in a box, along x first.
inline Triple place_in(const Triple& size, u64 number) {
    return {static_cast<u32>(number % size[0]), static_cast<u32>(number / size[0] % size[1]),
            static_cast<u32>(number / size[0] / size[1])};
}

inline u64 volume(const Triple& size) {
    return u64{size[0]} * size[1] * size[2];
}

struct Grid {
    Triple workgroup_counts() const {
        const auto count = [&](unsigned axis) { return (size[axis] - 1) / workgroup[axis] + 1; };
        return {count(0), count(1), count(2)};
    }
    // Those at the far edges may be smaller.
    Triple size_of_workgroup(const Triple& id) const {
        const auto extent = [&](unsigned axis) {
            return std::min(workgroup[axis], size[axis] - id[axis] * workgroup[axis]);
        };
        return {extent(0), extent(1), extent(2)};
    }

    Triple size{1, 1, 1};
    Triple workgroup{1, 1, 1};
    Triple offset{};
    u32 dimensions = 1;
};

} // namespace emu

#pragma once

#include <cstdint>

namespace swell {

// Chips of one family lay out the fields of an instruction alike, and share a column of the opcode table.
enum class Family : uint8_t { gfx9, gfx10, gfx11, gfx12, count };

// Chips of one architecture have the same instructions, caches and wait states. A row of a table names the set of
// architectures that it holds for.
using Architectures = uint16_t;

namespace arch {
enum : Architectures {
    cdna1 = 1 << 0,
    cdna2 = 1 << 1,
    cdna3 = 1 << 2,
    cdna3_and_4 = 1 << 3, // code that runs on both
    cdna4 = 1 << 4,
    rdna1 = 1 << 5,
    rdna2 = 1 << 6,
    rdna3 = 1 << 7,
    rdna3_5 = 1 << 8,
    rdna4 = 1 << 9,

    // Each of these ranges stays within CDNA or RDNA, and includes its named end.
    from_cdna3_and_4 = cdna3_and_4 | cdna4,
    from_cdna3 = cdna3 | from_cdna3_and_4,
    from_cdna2 = cdna2 | from_cdna3,
    from_cdna1 = cdna1 | from_cdna2,
    to_cdna2 = cdna1 | cdna2,
    from_rdna3 = rdna3 | rdna3_5 | rdna4,
    to_rdna2 = rdna1 | rdna2,
    from_rdna1 = to_rdna2 | from_rdna3,
};
constexpr unsigned count = 10;
} // namespace arch

constexpr Family family_of(Architectures one) {
    if ((one & arch::from_cdna1) != 0) return Family::gfx9;
    return (one & arch::to_rdna2) != 0 ? Family::gfx10 : one == arch::rdna4 ? Family::gfx12 : Family::gfx11;
}

} // namespace swell

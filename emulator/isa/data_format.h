// The element formats of typed buffers and images.
#pragma once

#include "base/chip.h"
#include "isa/transfer.h"

namespace emu {

// Four components as registers hold them: floats, or integers for the integer formats.
using Texel = std::array<u32, 4>;

struct DataFormat {
    // In the order of CDNA's NFMT field.
    enum Number : u8 { unorm, snorm, uscaled, sscaled, uint, sint, reserved, floating };

    // `code` is RDNA's FORMAT field, or CDNA's NFMT and DFMT as bits 4 to 6 and 0 to 3.
    DataFormat(const Chip& chip, u32 code);

    unsigned size_bytes() const { return (widths[0] + widths[1] + widths[2] + widths[3]) / 8; }
    bool is_integer() const { return number == uint || number == sint; }
    u32 one() const { return is_integer() ? 1 : std::bit_cast<u32>(1.0F); }
    // Missing components are zero, and a missing alpha is one.
    Texel unpack(const LaneData& data) const;
    LaneData pack(const Texel& texel) const;
    // Applies a descriptor's four 3-bit DST_SEL fields.
    Texel swizzle(const Texel& texel, u32 selectors) const;

    std::array<u8, 4> widths{};
    Number number = unorm;
};

} // namespace emu

// Floating-point formats that the host lacks. Every value of each is exact as a double.
#pragma once

#include "base/bits.h"

namespace emu {

// In the order of the MODE register's fields.
enum class Rounding : u8 { nearest_even, up, down, toward_zero };

struct SmallFloat {
    unsigned exponent_bits;
    unsigned mantissa_bits;
    int bias;
    // No infinity and no negative zero, whose encoding is the only NaN.
    bool finite_unsigned_zero = false;

    double decode(u32 bits) const;
    // `saturate` turns an overflow into the largest finite value.
    u32 encode(double value, Rounding rounding = Rounding::nearest_even, bool saturate = false) const;
};

constexpr SmallFloat f16{5, 10, 15};
constexpr SmallFloat bf16{8, 7, 127};
constexpr SmallFloat fp8{4, 3, 8, true};
constexpr SmallFloat bf8{5, 2, 16, true};

} // namespace emu

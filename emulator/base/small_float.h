// Floating-point formats that the host lacks. Every value of each is exact as a double.
#pragma once

#include "base/bits.h"

namespace emu {

// In the order of the MODE register's fields.
enum class Rounding : u8 { nearest_even, up, down, toward_zero };

struct SmallFloat {
    enum Specials : u8 {
        ieee,
        nan_for_negative_zero, // and no infinity
        nan_for_all_ones,      // and no infinity
        none,                  // what does not fit saturates
    };

    unsigned exponent_bits;
    unsigned mantissa_bits;
    int bias;
    Specials specials = ieee;

    constexpr unsigned width() const { return 1 + exponent_bits + mantissa_bits; }
    double decode(u32 bits) const;
    // `saturate` turns an overflow into the largest finite value; in formats of 8 bits, an infinity too.
    u32 encode(double value, Rounding rounding = Rounding::nearest_even, bool saturate = false) const;
    // Adds the top of the random number to the bits that are about to be cut off.
    u32 encode_stochastically(float value, u32 random, bool saturate) const;
};

inline constexpr SmallFloat f16{5, 10, 15};
inline constexpr SmallFloat bf16{8, 7, 127};
inline constexpr SmallFloat fp8{4, 3, 8, SmallFloat::nan_for_negative_zero};
inline constexpr SmallFloat bf8{5, 2, 16, SmallFloat::nan_for_negative_zero};
inline constexpr SmallFloat ocp_fp8{4, 3, 7, SmallFloat::nan_for_all_ones};
inline constexpr SmallFloat ocp_bf8{5, 2, 15};
inline constexpr SmallFloat fp6{2, 3, 1, SmallFloat::none};
inline constexpr SmallFloat bf6{3, 2, 3, SmallFloat::none};
inline constexpr SmallFloat fp4{2, 1, 1, SmallFloat::none};

} // namespace emu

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
    // The encoding after that of the largest finite value.
    constexpr u32 first_beyond_range() const {
        const u32 sign_bit = 1U << (width() - 1);
        return specials == ieee ? sign_bit - (1U << mantissa_bits) : sign_bit - (specials == nan_for_all_ones);
    }
    // These two only select, and never branch, so that a loop over lanes becomes vector code.
    double decode(u32 bits) const;
    // `saturate` turns an overflow into the largest finite value; in formats of 8 bits, an infinity too.
    u32 encode(double value, Rounding rounding = Rounding::nearest_even, bool saturate = false) const;
    // Adds the top of the random number to the bits that are about to be cut off.
    u32 encode_stochastically(float value, u32 random, bool saturate) const;
};

namespace host_double {
constexpr unsigned mantissa_bits = 52;
constexpr i64 bias = 1023;
constexpr u64 infinity = u64{0x7ff} << mantissa_bits;
constexpr u64 nan = u64{0xfff} << (mantissa_bits - 1);
} // namespace host_double

inline double SmallFloat::decode(u32 bits) const {
    const u64 sign = u64{bits} >> (width() - 1) << 63;
    const u64 magnitude = bits & low_bits(width() - 1);
    const u64 aligned = magnitude << (host_double::mantissa_bits - mantissa_bits);
    const u64 least_normal = static_cast<u64>(host_double::bias + 1 - bias) << host_double::mantissa_bits;
    const double denormal = std::bit_cast<double>(least_normal + aligned) - std::bit_cast<double>(least_normal);
    // The difference is -0 if it is zero and the host rounds down.
    u64 wide = magnitude >> mantissa_bits == 0 ? std::bit_cast<u64>(denormal) & low_bits(63)
                                               : least_normal + aligned - (u64{1} << host_double::mantissa_bits);
    // A signalling NaN stays one.
    if (magnitude >= first_beyond_range()) wide = specials == ieee ? host_double::infinity | aligned : host_double::nan;
    const bool is_lone_nan = specials == nan_for_negative_zero && sign != 0 && magnitude == 0;
    return std::bit_cast<double>(is_lone_nan ? host_double::nan : sign | wide);
}

inline u32 SmallFloat::encode(double value, Rounding rounding, bool saturate) const {
    const u64 negative = std::bit_cast<u64>(value) >> 63;
    const u64 wide = std::bit_cast<u64>(value) & low_bits(63);
    const u64 mantissa = wide & low_bits(host_double::mantissa_bits);
    const u64 significand = mantissa | u64{wide != mantissa} << host_double::mantissa_bits;
    const i64 above_denormals = static_cast<i64>(wide >> host_double::mantissa_bits) - (host_double::bias + 1 - bias);
    const i64 exponent = above_denormals > 0 ? above_denormals : 0;
    const i64 excess_bits = host_double::mantissa_bits - mantissa_bits + exponent - above_denormals;
    const i64 cut_bits = excess_bits < 63 ? excess_bits : 63;

    const bool is_nearest = rounding == Rounding::nearest_even;
    const bool is_away = negative != 0 ? rounding == Rounding::down : rounding == Rounding::up;
    const u64 almost_one = (u64{1} << cut_bits) - 1;
    const u64 increment = is_nearest ? almost_one / 2 + (significand >> cut_bits & 1) : is_away ? almost_one : 0;
    // The significand's leading one adds the last 1 to the exponent field, as does a carry out of the rounding.
    u64 magnitude = (exponent << mantissa_bits) + ((significand + increment) >> cut_bits);

    const u64 overflow = first_beyond_range();
    saturate |= specials == none;
    const u64 payload = 1U << (mantissa_bits - 1) | mantissa >> (host_double::mantissa_bits - mantissa_bits);
    if (magnitude >= overflow) magnitude = overflow - (saturate || !(is_nearest || is_away));
    if (wide == host_double::infinity) magnitude = overflow - (saturate && width() <= 8);
    if (wide > host_double::infinity) magnitude = specials == ieee ? overflow | payload : overflow - (specials == none);
    const bool is_signless = specials == nan_for_negative_zero && magnitude == 0;
    return static_cast<u32>(is_signless ? 0 : negative << (width() - 1) | magnitude);
}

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

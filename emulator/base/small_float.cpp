#include "base/small_float.h"

#include <algorithm>
#include <cmath>

namespace emu {
namespace {

constexpr unsigned double_mantissa_bits = 52;
constexpr int double_bias = 1023;

double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<u64>(exponent + double_bias) << double_mantissa_bits);
}

bool rounds_away_from_zero(Rounding rounding, bool negative) {
    return rounding == (negative ? Rounding::down : Rounding::up);
}

u64 round_to_integer(double magnitude, Rounding rounding, bool negative) {
    const auto whole = static_cast<u64>(magnitude);
    const double rest = magnitude - static_cast<double>(whole);
    if (rounding == Rounding::nearest_even) return whole + (rest > 0.5 || (rest == 0.5 && bit(whole, 0)));
    return whole + (rest > 0 && rounds_away_from_zero(rounding, negative));
}

// The encoding after that of the largest finite value.
u32 first_beyond_range(const SmallFloat& format) {
    const u32 sign_bit = 1U << (format.width() - 1);
    if (format.specials == SmallFloat::ieee) return sign_bit - (1U << format.mantissa_bits);
    return format.specials == SmallFloat::nan_for_all_ones ? sign_bit - 1 : sign_bit;
}

} // namespace

double SmallFloat::decode(u32 bits) const {
    const bool negative = bit(bits, exponent_bits + mantissa_bits);
    const u32 exponent = field(bits, mantissa_bits, exponent_bits);
    const u32 mantissa = field(bits, 0, mantissa_bits);
    if (specials == nan_for_negative_zero && negative && exponent == 0 && mantissa == 0) return NAN;
    if (specials == nan_for_all_ones && field(~bits, 0, width() - 1) == 0) return negative ? -NAN : NAN;
    if (specials == ieee && exponent == low_bits(exponent_bits)) {
        // Built from bits, so that a signalling NaN stays one.
        return std::bit_cast<double>(u64{negative} << 63 | u64{0x7ff} << double_mantissa_bits |
                                     u64{mantissa} << (double_mantissa_bits - mantissa_bits));
    }
    const u32 significand = exponent == 0 ? mantissa : mantissa | 1U << mantissa_bits;
    const int scale = static_cast<int>(std::max(exponent, 1U) - mantissa_bits) - bias;
    const double magnitude = significand * power_of_two(scale);
    return negative ? -magnitude : magnitude;
}

u32 SmallFloat::encode(double value, Rounding rounding, bool saturate) const {
    const u64 bits = std::bit_cast<u64>(value);
    const bool negative = bit(bits, 63);
    const u32 sign = negative ? 1U << (width() - 1) : 0;
    const u32 overflow = first_beyond_range(*this);
    saturate |= specials == none;
    if (std::isnan(value)) {
        if (specials != ieee) return sign | (specials == none ? overflow - 1 : overflow);
        return sign | overflow | 1U << (mantissa_bits - 1) |
               field(bits, double_mantissa_bits - mantissa_bits, mantissa_bits);
    }
    if (std::isinf(value)) return sign | (saturate && width() <= 8 ? overflow - 1 : overflow);

    const int exponent = std::max(static_cast<int>(field(bits, double_mantissa_bits, 11)) - double_bias, 1 - bias);
    const double in_last_places = std::abs(value) * power_of_two(static_cast<int>(mantissa_bits) - exponent);
    // The significand's leading one adds the last 1 to the exponent field, as does a carry out of the rounding.
    const u64 magnitude =
        (static_cast<u64>(exponent + bias - 1) << mantissa_bits) + round_to_integer(in_last_places, rounding, negative);
    if (magnitude >= overflow) {
        const bool reaches_infinity = rounding == Rounding::nearest_even || rounds_away_from_zero(rounding, negative);
        return sign | (reaches_infinity && !saturate ? overflow : overflow - 1);
    }
    return specials == nan_for_negative_zero && magnitude == 0 ? 0 : sign | static_cast<u32>(magnitude);
}

u32 SmallFloat::encode_stochastically(float value, u32 random, bool saturate) const {
    const u32 noise = std::isfinite(value) ? random >> (9 + mantissa_bits) : 0;
    const float noisy = std::bit_cast<float>(std::bit_cast<u32>(value) + noise);
    const u32 largest = first_beyond_range(*this) - 1;
    const bool overflows = std::abs(noisy) >= 2 * decode(largest) - decode(largest - 1);
    return encode(noisy, overflows ? Rounding::nearest_even : Rounding::toward_zero, saturate);
}

} // namespace emu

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

} // namespace

double SmallFloat::decode(u32 bits) const {
    const bool negative = bit(bits, exponent_bits + mantissa_bits);
    const u32 exponent = field(bits, mantissa_bits, exponent_bits);
    const u32 mantissa = field(bits, 0, mantissa_bits);
    if (finite_unsigned_zero) {
        if (negative && exponent == 0 && mantissa == 0) return NAN;
    } else if (exponent == low_bits(exponent_bits)) {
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
    const u32 sign_bit = 1U << (exponent_bits + mantissa_bits);
    const u32 sign = negative ? sign_bit : 0;
    const u32 overflow = finite_unsigned_zero ? sign_bit : static_cast<u32>(low_bits(exponent_bits)) << mantissa_bits;
    if (std::isnan(value)) {
        if (finite_unsigned_zero) return sign_bit;
        return sign | overflow | 1U << (mantissa_bits - 1) |
               field(bits, double_mantissa_bits - mantissa_bits, mantissa_bits);
    }
    if (std::isinf(value)) return sign | (finite_unsigned_zero && saturate ? overflow - 1 : overflow);

    const int exponent = std::max(static_cast<int>(field(bits, double_mantissa_bits, 11)) - double_bias, 1 - bias);
    const double in_last_places = std::abs(value) * power_of_two(static_cast<int>(mantissa_bits) - exponent);
    // The significand's leading one adds the last 1 to the exponent field, as does a carry out of the rounding.
    const u64 magnitude =
        (static_cast<u64>(exponent + bias - 1) << mantissa_bits) + round_to_integer(in_last_places, rounding, negative);
    if (magnitude >= overflow) {
        const bool reaches_infinity = rounding == Rounding::nearest_even || rounds_away_from_zero(rounding, negative);
        return sign | (reaches_infinity && !saturate ? overflow : overflow - 1);
    }
    return finite_unsigned_zero && magnitude == 0 ? 0 : sign | static_cast<u32>(magnitude);
}

} // namespace emu

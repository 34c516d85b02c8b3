// The hardware's rules for NaNs and signed zeros, for float and double.
#pragma once

#include "base/bits.h"

#include <cmath>
#include <limits>
#include <type_traits>

namespace emu {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, u32, u64>;

template <class T>
constexpr unsigned mantissa_bits = std::numeric_limits<T>::digits - 1;

template <class T>
constexpr BitsOf<T> quiet_bit = BitsOf<T>{1} << (mantissa_bits<T> - 1);

// The exponent as stored, with its bias.
template <class T>
int exponent_field(T value) {
    return static_cast<int>(std::bit_cast<BitsOf<T>>(std::abs(value)) >> mantissa_bits<T>);
}

template <class T>
bool is_signalling(T value) {
    return std::isnan(value) && (std::bit_cast<BitsOf<T>>(value) & quiet_bit<T>) == 0;
}

template <class T>
T quieted(T nan) {
    return std::bit_cast<T>(std::bit_cast<BitsOf<T>>(nan) | quiet_bit<T>);
}

template <class T>
T flushed(T value) {
    return exponent_field(value) == 0 ? std::copysign(T{0}, value) : value;
}

// A quiet NaN loses to a number, and -0 is below +0. In IEEE mode a signalling NaN wins.
template <class T>
T extreme(T a, T b, bool largest, bool ieee) {
    if (ieee && is_signalling(a)) return quieted(a);
    if (ieee && is_signalling(b)) return quieted(b);
    if (std::isnan(a)) return b;
    if (std::isnan(b)) return a;
    const bool a_is_less = a == b ? std::signbit(a) : a < b;
    return a_is_less == largest ? b : a;
}

} // namespace emu

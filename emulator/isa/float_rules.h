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

// What a minimum or maximum does with a NaN.
enum class NanRule : u8 {
    loses,           // to a number
    signalling_wins, // and a quiet one loses
    always_quiet,    // it loses, but of two the first wins, quieted
    wins,
};

// -0 is below +0.
template <class T>
T extreme(T a, T b, bool largest, NanRule rule) {
    const bool signalling_wins = rule == NanRule::signalling_wins || rule == NanRule::wins;
    if (signalling_wins && is_signalling(a)) return quieted(a);
    if (signalling_wins && is_signalling(b)) return quieted(b);
    if (rule == NanRule::always_quiet && std::isnan(a) && std::isnan(b)) return quieted(a);
    if (std::isnan(a)) return rule == NanRule::wins ? a : b;
    if (std::isnan(b)) return rule == NanRule::wins ? b : a;
    const bool a_is_less = a == b ? std::signbit(a) : a < b;
    return a_is_less == largest ? b : a;
}

} // namespace emu

// Operations that the scalar and the vector unit share.
#pragma once

#include "base/bits.h"

#include <type_traits>

namespace emu {

template <class T>
constexpr unsigned bits_of = sizeof(T) * 8;

// Shifts use only the low bits of their count.
template <class T>
constexpr T shift_left(T value, u32 count) {
    return static_cast<T>(static_cast<u64>(value) << count % bits_of<T>);
}

template <class T>
constexpr T shift_right(T value, u32 count) {
    return static_cast<T>(value >> count % bits_of<T>);
}

template <class T>
constexpr T bit_mask(u32 count, u32 first) {
    return shift_left(static_cast<T>(low_bits(count % bits_of<T>)), first);
}

template <class T>
constexpr T extract_field(T value, u32 first, u32 count) {
    const T shifted = shift_right(value, first);
    if (count >= bits_of<T>) return shifted;
    return static_cast<T>(std::is_signed_v<T> ? sign_extend(shifted, count) : shifted & low_bits(count));
}

template <class T>
constexpr T reverse_bits(T value) {
    return static_cast<T>(__builtin_bitreverse64(value) >> (64 - bits_of<T>));
}

// These searches give all ones when they find nothing.
template <class T>
constexpr u32 leading_zeros(T value) {
    return value == 0 ? ~0U : std::countl_zero(value);
}

template <class T>
constexpr u32 trailing_zeros(T value) {
    return value == 0 ? ~0U : std::countr_zero(value);
}

template <class T>
constexpr u32 leading_sign_bits(T value) {
    return leading_zeros(static_cast<std::make_unsigned_t<T>>(value < 0 ? ~value : value));
}

// One step of the shift register behind v_prng_b32 and stochastic rounding.
constexpr u32 next_random(u32 state) {
    return state << 1 ^ (bit(state, 31) ? 197 : 0);
}

} // namespace emu

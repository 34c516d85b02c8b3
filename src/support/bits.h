#pragma once

#include <cstdint>

namespace swell {

template <typename T>
constexpr T divide_up(T value, uint64_t divisor) {
    return static_cast<T>((value + divisor - 1) / divisor);
}

template <typename T>
constexpr T align_up(T value, uint64_t alignment) {
    return static_cast<T>(divide_up(value, alignment) * alignment);
}

constexpr uint64_t low_bits(unsigned count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr int64_t sign_extend(uint64_t value, unsigned bits) {
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

constexpr bool fits_signed(int64_t value, unsigned bits) {
    return sign_extend(static_cast<uint64_t>(value), bits) == value;
}

constexpr bool fits_unsigned(int64_t value, unsigned bits) {
    return value >= 0 && static_cast<uint64_t>(value) <= low_bits(bits);
}

} // namespace swell

#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace emu {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using i128 = __int128;

constexpr unsigned max_lanes = 64;

constexpr u64 low_bits(unsigned count) {
    return count >= 64 ? ~u64{0} : (u64{1} << count) - 1;
}

constexpr u32 field(u64 value, unsigned first, unsigned count) {
    return static_cast<u32>(value >> first & low_bits(count));
}

constexpr bool bit(u64 value, unsigned index) {
    return (value >> index & 1) != 0;
}

constexpr u32 with_field(u32 value, unsigned first, unsigned count, u64 contents) {
    const u64 mask = low_bits(count) << first;
    return static_cast<u32>((value & ~mask) | (contents << first & mask));
}

constexpr i64 sign_extend(u64 value, unsigned count) {
    return count == 0 ? 0 : static_cast<i64>(value << (64 - count)) >> (64 - count);
}

constexpr u64 join(u32 low, u32 high) {
    return u64{high} << 32 | low;
}

constexpr u32 pack16(u32 low, u32 high) {
    return high << 16 | (low & 0xffff);
}

constexpr u64 align_up(u64 value, u64 alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

inline u64 load_bytes(const u8* bytes, unsigned count) {
    u64 value = 0;
    std::memcpy(&value, bytes, count);
    return value;
}

inline void store_bytes(u8* bytes, unsigned count, u64 value) {
    std::memcpy(bytes, &value, count);
}

// The set bits of a mask, lowest first: `for (unsigned lane : LanesOf{exec})`.
struct LanesOf {
    u64 mask;

    LanesOf begin() const { return *this; }
    static LanesOf end() { return {0}; }
    unsigned operator*() const { return std::countr_zero(mask); }
    void operator++() { mask &= mask - 1; }
    bool operator==(const LanesOf&) const = default;
};

} // namespace emu

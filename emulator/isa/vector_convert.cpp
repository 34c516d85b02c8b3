// Conversions between number formats, apart from those of small_floats.cpp.
#include "isa/lanewise.h"

#include <cmath>

namespace emu {
namespace {

// Truncates and saturates; a NaN gives zero.
template <class Integer>
Integer to_integer(double value) {
    using Limits = std::numeric_limits<Integer>;
    return std::isnan(value) ? 0 : static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

template <class Integer>
Integer to_normalised(double value) {
    constexpr double lowest = std::is_signed_v<Integer> ? -1 : 0;
    return to_integer<Integer>(std::nearbyint(std::clamp(value, lowest, 1.0) * std::numeric_limits<Integer>::max()));
}

template <class Integer, class From>
Opcode pack_saturated() {
    return lanewise([](From a, From b) { return pack16(to_integer<Integer>(a), to_integer<Integer>(b)); });
}

template <class Integer, class From>
Opcode pack_normalised() {
    return lanewise([](From a, From b) { return pack16(to_normalised<Integer>(a), to_normalised<Integer>(b)); });
}

template <class To, class From>
Opcode convert() {
    return lanewise([](From a) -> To {
        if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>)
            return to_integer<To>(a);
        else
            return static_cast<To>(a);
    });
}

u32 insert_byte(float value, u32 position, u32 bytes) {
    return with_field(bytes, position % 4 * 8, 8, to_integer<u8>(std::nearbyint(value)));
}

u32 to_half(float value, Rounding rounding, Mode mode) {
    const u32 bits = f16.encode(value, rounding, mode.saturates_f16());
    return (bits & 0x7c00) == 0 && !mode.keeps_output_denormals(16) ? bits & 0x8000 : bits;
}

void add_plain(OpcodeTable& table) {
    table.add("v_cvt_f32_i32", convert<float, i32>());
    table.add("v_cvt_f32_u32", convert<float, u32>());
    table.add("v_cvt_f32_f16", convert<float, Half>());
    table.add("v_cvt_f32_bf16", lanewise([](u16 a) { return std::bit_cast<float>(pack16(0, a)); }));
    table.add("v_cvt_f32_f64", convert<float, double>());
    table.add("v_cvt_f64_i32", convert<double, i32>());
    table.add("v_cvt_f64_u32", convert<double, u32>());
    table.add("v_cvt_f64_f32", convert<double, float>());
    table.add("v_cvt_f16_i16", convert<Half, i16>());
    table.add("v_cvt_f16_u16", convert<Half, u16>());
    table.add("v_cvt_f16_f32", convert<Half, float>());
    table.add("v_cvt_i32_f32", convert<i32, float>());
    table.add("v_cvt_u32_f32", convert<u32, float>());
    table.add("v_cvt_i32_f64", convert<i32, double>());
    table.add("v_cvt_u32_f64", convert<u32, double>());
    table.add("v_cvt_i16_f16", convert<i16, Half>());
    table.add("v_cvt_u16_f16", convert<u16, Half>());
    table.add("v_cvt_i32_i16", convert<i32, i16>());
    table.add("v_cvt_u32_u16", convert<u32, u16>());

    table.add("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
              lanewise([](float a) { return to_integer<i32>(std::floor(a + 0.5)); }));
    table.add("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
              lanewise([](float a) { return to_integer<i32>(std::floor(a)); }));
    table.add("v_cvt_off_f32_i4", lanewise([](u32 a) { return static_cast<float>(sign_extend(a, 4)) / 16; }));
    table.add("v_cvt_norm_i16_f16", lanewise([](Half a) { return to_normalised<i16>(a); }));
    table.add("v_cvt_norm_u16_f16", lanewise([](Half a) { return to_normalised<u16>(a); }));

    Kernel from_byte =
        kernel([](u32 a, Lane lane) { return static_cast<float>(field(a, 8 * lane.work.parameter, 8)); });
    for (from_byte.parameter = 0; from_byte.parameter < 4; ++from_byte.parameter)
        table.add("v_cvt_f32_ubyte" + std::to_string(from_byte.parameter), lanewise(from_byte));
}

void add_packing(OpcodeTable& table) {
    table.add("v_cvt_pk_i16_i32", pack_saturated<i16, i32>());
    table.add("v_cvt_pk_u16_u32", pack_saturated<u16, u32>());
    table.add("v_cvt_pk_i16_f32", pack_saturated<i16, float>());
    table.add("v_cvt_pk_u16_f32", pack_saturated<u16, float>());
    table.add("v_cvt_", "pknorm pk_norm", "_i16_f32", pack_normalised<i16, float>());
    table.add("v_cvt_", "pknorm pk_norm", "_u16_f32", pack_normalised<u16, float>());
    table.add("v_cvt_", "pknorm pk_norm", "_i16_f16", pack_normalised<i16, Half>());
    table.add("v_cvt_", "pknorm pk_norm", "_u16_f16", pack_normalised<u16, Half>());
    table.add("v_cvt_", "pkrtz pk_rtz", "_f16_f32", lanewise([](float a, float b, Lane lane) {
                  const Mode mode = lane.work.mode;
                  return pack16(to_half(a, Rounding::toward_zero, mode), to_half(b, Rounding::toward_zero, mode));
              }));
    table.add("v_cvt_pk_bf16_f32", lanewise([](float a, float b) { return pack16(bf16.encode(a), bf16.encode(b)); }));
    table.add("v_cvt_pk_f16_f32", lanewise([](float a, float b, Lane lane) {
                  const Mode mode = lane.work.mode;
                  return pack16(to_half(a, Rounding::nearest_even, mode), to_half(b, Rounding::nearest_even, mode));
              }));
    table.add("v_pack_b32_f16", lanewise([](FloatBits<u16> a, FloatBits<u16> b) { return pack16(a.bits, b.bits); }));
    table.add("v_sat_pk_u8_i16", lanewise([](u32 a) -> u16 {
                  return to_integer<u8>(static_cast<i16>(a)) | to_integer<u8>(static_cast<i16>(a >> 16)) << 8;
              }));

    constexpr Kernel into_byte = kernel([](float a, u32 b, u32 c) { return insert_byte(a, b, c); });
    table.add("v_cvt_pk_u8_f32", lanewise(into_byte));
    table.add("v_cvt_pkaccum_u8_f32", lanewise(into_byte, accumulates));
}

} // namespace

void add_conversion_opcodes(OpcodeTable& table) {
    add_plain(table);
    add_packing(table);
}

} // namespace emu

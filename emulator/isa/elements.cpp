#include "isa/elements.h"

#include "base/host_vectors.h"

#include <algorithm>
#include <cmath>

namespace emu {
namespace {

double float_value(u64 bits) {
    return std::bit_cast<float>(static_cast<u32>(bits));
}

double short_float_value(u64 bits) {
    return float_value(bits & ~low_bits(13));
}

template <const SmallFloat& Format>
[[gnu::always_inline]] inline double small_float_value(u64 bits) {
    return Format.decode(static_cast<u32>(bits));
}

double bfloat_value(u64 bits) {
    return float_value(bits << 16);
}

template <u8 Bits>
double integer_value(u64 bits) {
    return static_cast<i32>(bits << (32 - Bits)) >> (32 - Bits);
}

template <auto Decode>
[[gnu::always_inline]] inline void decode_each(const VectorRegister& words, size_t lanes, LaneDoubles& values) {
#pragma nounroll
    for (size_t lane = 0; lane < lanes / block_lanes * block_lanes; ++lane) values[lane] = Decode(words[lane]);
}

template <auto Decode>
void decode_lanes(const VectorRegister& words, size_t lanes, LaneDoubles& values) {
    call_vectorised<decode_each<Decode>>(words, lanes, values);
}

void encode_floats(const LaneDoubles& values, size_t count, VectorRegister& words) {
#pragma nounroll
    for (size_t lane = 0; lane < count / block_lanes * block_lanes; ++lane)
        words[lane] = std::bit_cast<u32>(static_cast<float>(values[lane]));
}

template <const SmallFloat& Format, auto DecodeLane = small_float_value<Format>>
constexpr Element small_float(const char* name) {
    return {name,
            static_cast<u8>(Format.width()),
            small_float_value<Format>,
            decode_lanes<DecodeLane>,
            [](double value) -> u64 { return Format.encode(value); },
            &Format};
}

template <u8 Bits>
constexpr Element integer(const char* name) {
    return {name,
            Bits,
            integer_value<Bits>,
            decode_lanes<integer_value<Bits>>,
            [](double value) { return static_cast<u64>(static_cast<i64>(value)); },
            nullptr,
            true};
}

constexpr Element ocp_fp8_element = small_float<ocp_fp8>("fp8");
constexpr Element ocp_bf8_element = small_float<ocp_bf8>("bf8");

} // namespace

constexpr Element f64_element{"f64", 64, [](u64 bits) { return std::bit_cast<double>(bits); }, nullptr,
                              [](double value) { return std::bit_cast<u64>(value); }};
constexpr Element f32_element{"f32", 32, float_value, decode_lanes<float_value>,
                              [](double value) -> u64 { return std::bit_cast<u32>(static_cast<float>(value)); }};
constexpr Element xf32_element{"xf32", 32, short_float_value, decode_lanes<short_float_value>};
constexpr Element f16_element = small_float<f16>("f16");
constexpr Element bf16_element = small_float<bf16, bfloat_value>("bf16");
constexpr Element fp8_element = small_float<fp8>("fp8");
constexpr Element bf8_element = small_float<bf8>("bf8");
constexpr Element fp6_element = small_float<fp6>("fp6");
constexpr Element bf6_element = small_float<bf6>("bf6");
constexpr Element fp4_element = small_float<fp4>("fp4");
constexpr Element i32_element = integer<32>("i32");
constexpr Element i8_element = integer<8>("i8");
constexpr Element iu8_element = integer<8>("iu8");
constexpr Element iu4_element = integer<4>("iu4");

const Element& as_on(const Chip& chip, const Element& element) {
    if (!chip.has(Feature::ocp_floats)) return element;
    return &element == &fp8_element ? ocp_fp8_element : &element == &bf8_element ? ocp_bf8_element : element;
}

u64 read_item(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element) {
    if (!operand.is_vector())
        return wave.read(operand, {element.is_integer ? Type::signed_int : Type::float_bits, element.bits});
    const unsigned id = operand.first + item * element.bits / 32;
    const unsigned first = item * element.bits % 32;
    const u32 rest = first + element.bits > 32 ? wave.v(id + 1)[lane] : 0;
    return join(wave.v(id)[lane], rest) >> first & low_bits(element.bits);
}

void write_item(Wave& wave, const Operand& operand, unsigned lane, unsigned item, const Element& element, u64 bits) {
    const unsigned id = operand.first + item * element.bits / 32;
    const unsigned first = item * element.bits % 32;
    const unsigned low_count = std::min<unsigned>(element.bits, 32 - first);
    u32& low = wave.v(id)[lane];
    low = with_field(low, first, low_count, bits);
    if (low_count == element.bits) return;
    u32& high = wave.v(id + 1)[lane];
    high = with_field(high, 0, element.bits - low_count, bits >> low_count);
}

std::span<double> read_values(Wave& wave, const Operand& operand, unsigned item, const Element& element, unsigned lanes,
                              LaneDoubles& values) {
    const unsigned first = item * element.bits % 32;
    if (!operand.is_vector()) {
        values.fill(read_value(wave, operand, 0, item, element));
    } else if (first + element.bits > 32) {
        for (unsigned lane = 0; lane < lanes; ++lane) values[lane] = read_value(wave, operand, lane, item, element);
    } else if (const VectorRegister& words = wave.v(operand.first + item * element.bits / 32); first == 0) {
        element.decode_lanes(words, lanes, values);
    } else {
        VectorRegister shifted;
        set_lanes(shifted.data(), lanes, [&](size_t lane) { return words[lane] >> first; });
        element.decode_lanes(shifted, lanes, values);
    }
    return std::span(values).first(lanes);
}

void write_values(Wave& wave, const Operand& operand, unsigned item, const Element& element,
                  const LaneDoubles& values) {
    if (&element == &f32_element)
        return call_vectorised<encode_floats>(values, wave.lanes, wave.v(operand.first + item));
    for (unsigned lane = 0; lane < wave.lanes; ++lane)
        write_item(wave, operand, lane, item, element, element.encode(values[lane]));
}

double block_scale(u32 exponent) {
    return exponent == 0xff ? NAN : std::ldexp(1.0, static_cast<int>(exponent) - 127);
}

} // namespace emu

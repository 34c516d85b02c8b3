// The steps of correctly rounded division, and of argument reduction for sine and cosine.
#include "isa/float_rules.h"
#include "isa/lanewise.h"

namespace emu {
namespace {

template <class T>
struct DivisionLimits;

template <>
struct DivisionLimits<float> {
    using Wider = double;
    static constexpr int scale = 64;
    static constexpr float factor = 0x1p64F;
    static constexpr int huge_quotient = 96; // as a difference of exponents
    static constexpr int tiny_numerator = 23;
};

template <>
struct DivisionLimits<double> {
    using Wider = long double;
    static constexpr int scale = 128;
    static constexpr double factor = 0x1p128;
    static constexpr int huge_quotient = 768;
    static constexpr int tiny_numerator = 53;
};

// Scales the operands so that no step of the iteration meets a denormal. The flag says that the quotient changed.
// Where the reciprocal and the quotient are both denormal, the manual scales the denominator up, which would overflow.
template <class T>
[[gnu::always_inline]] inline Flagged<T> scale_for_division(T value, T denominator, T numerator) {
    using Limits = DivisionLimits<T>;
    constexpr T smallest = std::numeric_limits<T>::min();
    const T up = value * Limits::factor;
    const T down = value * (1 / Limits::factor);
    if (numerator == 0 || denominator == 0) return {NAN, false};
    if (exponent_field(numerator) - exponent_field(denominator) >= Limits::huge_quotient)
        return {value == denominator ? up : value, true};
    if (std::abs(denominator) < smallest) return {up, false};

    const bool tiny_reciprocal = std::abs(denominator) > 1 / smallest;
    const bool tiny_quotient = std::abs(typename Limits::Wider{numerator} / denominator) < smallest;
    if (tiny_reciprocal && tiny_quotient) return {value == denominator ? down : value, true};
    if (tiny_reciprocal) return {down, false};
    if (tiny_quotient) return {value == numerator ? up : value, true};
    return {exponent_field(numerator) <= Limits::tiny_numerator ? up : value, false};
}

// Undoes that scaling, in the direction that the size of the quotient shows, with a single rounding.
template <class T>
T fma_and_scale(T a, T b, T quotient, bool scaled) {
    const T sum = std::fma(a, b, quotient);
    if (!scaled || !std::isfinite(sum)) return sum;
    if (std::abs(quotient) >= 1) return sum * DivisionLimits<T>::factor;
    const T lost = std::fma(a, b, quotient - sum);
    const long double sticky = lost == 0 ? 0 : std::copysign(std::ldexp(static_cast<long double>(sum), -60), lost);
    return static_cast<T>(std::ldexp(sum + sticky, -DivisionLimits<T>::scale));
}

template <class T>
T fix_quotient(T quotient, T denominator, T numerator) {
    using Limits = std::numeric_limits<T>;
    constexpr int vanishing_quotient = Limits::min_exponent - Limits::digits - 1;
    const T sign = std::signbit(denominator) == std::signbit(numerator) ? 1 : -1;
    if (std::isnan(numerator)) return quieted(numerator);
    if (std::isnan(denominator)) return quieted(denominator);
    if ((denominator == 0 && numerator == 0) || (std::isinf(denominator) && std::isinf(numerator))) return -NAN;
    if (denominator == 0 || std::isinf(numerator)) return sign * Limits::infinity();
    if (std::isinf(denominator) || numerator == 0) return sign * 0;
    if (exponent_field(numerator) - exponent_field(denominator) < vanishing_quotient) return sign * 0;
    return std::copysign(std::isfinite(quotient) ? quotient : Limits::infinity(), sign);
}

// The fraction of 2/pi, most significant word first.
constexpr u64 two_over_pi[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                               0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                               0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                               0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                               0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

double segment_of_two_over_pi(double value, u32 segment) {
    constexpr int stored_bits = 1201;
    const int exponent = exponent_field(value);
    const int first = static_cast<int>(segment % 32) * 53 + std::max(exponent - 1077, 0);
    u64 bits = 0;
    for (int index = first; index < first + 53; ++index)
        bits = bits << 1 | (index < stored_bits && bit(two_over_pi[index / 64], 63 - index % 64));
    return std::ldexp(static_cast<double>(bits), -53 - first + (exponent >= 1968 ? 128 : 0));
}

template <class T>
void add_division(OpcodeTable& table, const char* suffix) {
    table.add("v_", "div_scale", suffix, lanewise([](T a, T b, T c) { return scale_for_division(a, b, c); }));
    table.add("v_", "div_fixup", suffix, lanewise([](T a, T b, T c) { return fix_quotient(a, b, c); }));

    // Its inputs are never flushed, and the fourth of them is VCC.
    using Bits = FloatBits<BitsOf<T>>;
    const auto fmas = [](Bits a, Bits b, Bits c, bool scaled) {
        return fma_and_scale(std::bit_cast<T>(a), std::bit_cast<T>(b), std::bit_cast<T>(c), scaled);
    };
    table.add("v_", "div_fmas", suffix, lanewise(fmas, reads_vcc));
}

} // namespace

void add_division_opcodes(OpcodeTable& table) {
    add_division<float>(table, "_f32");
    add_division<double>(table, "_f64");
    constexpr Kernel fix_half = kernel([](Half a, Half b, Half c) -> Half { return fix_quotient<double>(a, b, c); });
    table.add("v_div_fixup_f16", lanewise(fix_half, keeps_high_half));
    table.add("v_div_fixup_legacy_f16", lanewise(fix_half));
    table.add("v_trig_preop_f64", lanewise([](double a, u32 b) { return segment_of_two_over_pi(a, b); }, quarter_rate));
}

} // namespace emu

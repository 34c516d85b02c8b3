// Dot products of the small numbers packed in a register.
#include "isa/float_rules.h"
#include "isa/lanewise.h"

namespace emu {
namespace {

constexpr u32 dot_traits = dot_product | packed_encoding;

i64 integer_dot(u32 a, u32 b, unsigned element_bits, bool a_signed, bool b_signed) {
    const auto element = [&](u32 word, unsigned first, bool is_signed) -> i64 {
        return is_signed ? sign_extend(word >> first, element_bits) : field(word, first, element_bits);
    };
    i64 sum = 0;
    for (unsigned first = 0; first < 32; first += element_bits)
        sum += element(a, first, a_signed) * element(b, first, b_signed);
    return sum;
}

// A source's two halves, in the order that op_sel and op_sel_hi choose.
u32 select_halves(u32 word, unsigned source, const Modifiers& modifiers) {
    return pack16(word >> 16 * bit(modifiers.op_sel, source), word >> 16 * bit(modifiers.op_sel_hi, source));
}

[[gnu::always_inline]] inline double float_dot(const SmallFloat& format, u32 a, u32 b, const Modifiers& modifiers) {
    double sum = 0;
#pragma unroll
    for (unsigned half = 0; half < 2; ++half) {
        const u8 negated = half == 0 ? modifiers.neg_lo : modifiers.neg_hi;
        const double product = format.decode(field(a, 16 * half, 16)) * format.decode(field(b, 16 * half, 16));
        sum += bit(negated, 0) == bit(negated, 1) ? product : -product;
    }
    return sum;
}

[[gnu::always_inline]] inline float dot_to_float(const SmallFloat& format, u32 a, u32 b, float addend,
                                                 const Modifiers& modifiers) {
    const double sum = float_dot(format, select_halves(a, 0, modifiers), select_halves(b, 1, modifiers), modifiers);
    return static_cast<float>(sum + (bit(modifiers.neg_lo, 2) ? -addend : addend));
}

template <unsigned ElementBits>
void add_integer_dots(OpcodeTable& table) {
    static constexpr auto dot = [](u32 a, u32 b, bool a_signed, bool b_signed, Lane lane) {
        const Modifiers& modifiers = lane.work.inst.modifiers;
        if (ElementBits != 16) return integer_dot(a, b, ElementBits, a_signed, b_signed);
        return integer_dot(select_halves(a, 0, modifiers), select_halves(b, 1, modifiers), 16, a_signed, b_signed);
    };
    constexpr Kernel both_signed =
        kernel([](u32 a, u32 b, i32 c, Lane lane) { return Clamped<i32>{dot(a, b, true, true, lane) + c}; });
    constexpr Kernel both_unsigned =
        kernel([](u32 a, u32 b, u32 c, Lane lane) { return Clamped<u32>{dot(a, b, false, false, lane) + c}; });
    // neg_lo says which sources are signed.
    constexpr Kernel chosen_signs = kernel([](u32 a, u32 b, i32 c, Lane lane) {
        const u8 signs = lane.work.inst.modifiers.neg_lo;
        return Clamped<i32>{dot(a, b, bit(signs, 0), bit(signs, 1), lane) + c};
    });
    const std::string prefix = "v_dot" + std::to_string(32 / ElementBits);
    const std::string width = std::to_string(ElementBits);
    table.add(prefix, "_i32_i", width, lanewise(both_signed, dot_traits));
    table.add(prefix, "c_i32_i", width, lanewise(both_signed, dot_traits | accumulates));
    table.add(prefix, "_u32_u", width, lanewise(both_unsigned, dot_traits));
    table.add(prefix, "_i32_iu", width, lanewise(chosen_signs, dot_traits));
}

template <const SmallFloat& A, const SmallFloat& B>
Opcode byte_float_dot() {
    const auto dot = [](u32 a, u32 b, float c, Lane lane) {
        const Modifiers& modifiers = lane.work.inst.modifiers;
        double sum = bit(modifiers.neg_hi, 2) ? std::abs(c) : c;
        if (bit(modifiers.neg_lo, 2)) sum = -sum;
        for (unsigned first = 0; first < 32; first += 8)
            sum += A.decode(field(a, first, 8)) * B.decode(field(b, first, 8));
        return static_cast<float>(sum);
    };
    return lanewise(dot, dot_traits);
}

} // namespace

void add_dot_product_opcodes(OpcodeTable& table) {
    add_integer_dots<16>(table);
    add_integer_dots<8>(table);
    add_integer_dots<4>(table);

    constexpr Kernel of_halves = kernel([](HalfPair a, HalfPair b, float c, Lane lane) {
        return dot_to_float(f16, a.bits, b.bits, c, lane.work.inst.modifiers);
    });
    constexpr Kernel of_bfloats =
        kernel([](u32 a, u32 b, float c, Lane lane) { return dot_to_float(bf16, a, b, c, lane.work.inst.modifiers); });
    table.add("v_dot2_f32_f16", lanewise(of_halves, dot_traits | always_flushes));
    table.add("v_dot2c_f32_f16 v_dot2acc_f32_f16", lanewise(of_halves, dot_traits | always_flushes | accumulates));
    table.add("v_dot2_f32_bf16", lanewise(of_bfloats, dot_traits | always_flushes));
    table.add("v_dot2c_f32_bf16 v_dot2acc_f32_bf16", lanewise(of_bfloats, dot_traits | always_flushes | accumulates));
    table.add("v_dot4_f32_fp8_fp8", byte_float_dot<ocp_fp8, ocp_fp8>());
    table.add("v_dot4_f32_fp8_bf8", byte_float_dot<ocp_fp8, ocp_bf8>());
    table.add("v_dot4_f32_bf8_fp8", byte_float_dot<ocp_bf8, ocp_fp8>());
    table.add("v_dot4_f32_bf8_bf8", byte_float_dot<ocp_bf8, ocp_bf8>());

    const auto to_half = [](HalfPair a, HalfPair b, Half c) -> Half { return float_dot(f16, a.bits, b.bits, {}) + c; };
    const auto to_bfloat = [](u32 a, u32 b, u16 c) -> u16 {
        return bf16.encode(float_dot(bf16, a, b, {}) + bf16.decode(c));
    };
    table.add("v_dot2_f16_f16", lanewise(to_half, dot_product));
    table.add("v_dot2_bf16_bf16", lanewise(to_bfloat, dot_product));
}

} // namespace emu

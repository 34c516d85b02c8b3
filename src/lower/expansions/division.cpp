// Integer division, which the hardware lacks: by multiplication for constants, else from a reciprocal estimate.

#include "lower/expansions/integers.h"

#include "support/bits.h"

#include <algorithm>

namespace swell {
namespace {

using Wide = unsigned __int128;

// Below this many bits, the error of v_rcp_f32 and a multiply cannot carry a quotient up to the next integer.
constexpr unsigned float_division_bits = 22;

Operand wide_product(GenericBuilder& e, Operand a, Operand b) {
    Operand left = e.widen(a);
    return e.mul(left, e.widen(b));
}

// For dividends below 2^bits, n / d is (n * factor) >> shift.
struct Reciprocal {
    Wide factor;
    unsigned shift;
};

Reciprocal find_reciprocal(uint64_t divisor, unsigned bits, unsigned least_shift) {
    for (unsigned shift = std::max(bits, least_shift);; ++shift) {
        Wide power = Wide{1} << shift, factor = power / divisor + 1;
        if (factor * divisor - power <= Wide{1} << (shift - bits)) return {factor, shift};
    }
}

Operand exact_quotient(GenericBuilder& e, Operand a, uint64_t divisor, bool is_signed) {
    unsigned zeros = std::countr_zero(divisor);
    uint64_t odd = is_signed ? sign_extend(divisor, bit_count(a.width)) >> zeros : divisor >> zeros;
    uint64_t inverse = odd;
    while (odd * inverse != 1) inverse *= 2 - odd * inverse;
    return e.mul(is_signed ? e.ashr(a, zeros) : e.lshr(a, zeros), imm_like(a, inverse));
}

Operand unsigned_quotient(GenericBuilder& e, Operand a, uint64_t divisor, unsigned bits) {
    unsigned width = bit_count(a.width);
    if (std::has_single_bit(divisor)) return e.lshr(a, std::countr_zero(divisor));
    if (divisor >> (width - 1) != 0)
        return e.select(e.icmp(Predicate::uge, a, imm_like(a, divisor)), imm_like(a, 1), imm_like(a, 0));
    if (auto [factor, shift] = find_reciprocal(divisor, bits, 0); bits <= 16 && factor << bits >> 32 == 0 && shift < 32)
        return e.lshr(e.mul(a, imm_like(a, factor)), shift);
    auto [factor, shift] = find_reciprocal(divisor, bits, width);
    Operand low_factor = imm_like(a, static_cast<uint64_t>(factor));
    if (factor >> width == 0) return e.lshr(multiply_high(e, a, low_factor), shift - width);
    if (unsigned zeros = std::countr_zero(divisor))
        return unsigned_quotient(e, e.lshr(a, zeros), divisor >> zeros, bits - zeros);
    // The factor's top bit adds the dividend once more; halve first so that the sum fits.
    Operand partial = multiply_high(e, a, low_factor);
    return e.lshr(e.add(e.lshr(e.sub(a, partial), 1), partial), shift - width - 1);
}

Operand signed_quotient(GenericBuilder& e, Operand a, int64_t divisor) {
    unsigned width = bit_count(a.width);
    uint64_t magnitude = divisor < 0 ? 0 - static_cast<uint64_t>(divisor) : divisor;
    Operand quotient = a;
    if (!std::has_single_bit(magnitude)) {
        auto [factor, shift] = find_reciprocal(magnitude, width - 1, width);
        Operand high = multiply_high(e, a, imm_like(a, static_cast<uint64_t>(factor)), true);
        if (factor >> (width - 1) != 0) high = e.add(high, a);
        Operand floor = e.ashr(high, shift - width);
        quotient = e.add(floor, e.lshr(high, width - 1));
    } else if (unsigned zeros = std::countr_zero(magnitude)) {
        Operand bias = e.lshr(zeros == 1 ? a : e.ashr(a, width - 1), width - zeros);
        quotient = e.ashr(e.add(a, bias), zeros);
    }
    return divisor < 0 ? e.negate(quotient) : quotient;
}

Operand constant_quotient(GenericBuilder& e, Operand a, Operand b, Division kind) {
    if (kind.is_exact) return exact_quotient(e, a, b.bits, kind.is_signed);
    if (kind.is_signed) return signed_quotient(e, a, sign_extend(b.bits, bit_count(a.width)));
    return unsigned_quotient(e, a, b.bits, std::max(1U, e.known(a).unsigned_bits()));
}

Operand float_quotient(GenericBuilder& e, Operand a, Operand b, bool is_signed) {
    Op convert = is_signed ? Op::v_cvt_f32_i32 : Op::v_cvt_f32_u32;
    Operand x = e.machine(convert, {a}), y = e.machine(convert, {b});
    Operand estimate = e.machine(Op::v_trunc_f32, {e.fmul(Type::f32, x, e.machine(Op::v_rcp_iflag_f32, {y}))});
    Operand rest = e.fabs(Type::f32, e.fma(Type::f32, e.fneg(Type::f32, estimate), y, x));
    Operand is_short = e.fcmp(Predicate::oge, Type::f32, rest, e.fabs(Type::f32, y));
    Operand step = is_signed ? e.bit_or(e.ashr(e.bit_xor(a, b), 31), imm(1)) : imm(1);
    Operand quotient = e.machine(is_signed ? Op::v_cvt_i32_f32 : Op::v_cvt_u32_f32, {estimate});
    return e.add(quotient, e.select(is_short, step, imm(0)));
}

// A little under 2^width / b.
Operand estimate_reciprocal(GenericBuilder& e, Operand b) {
    if (b.width == Width::b32) {
        Operand inverse = e.machine(Op::v_rcp_iflag_f32, {e.machine(Op::v_cvt_f32_u32, {b})});
        return e.machine(Op::v_cvt_u32_f32, {e.fmul(Type::f32, inverse, imm_f32(0x1.fffffcp31F))});
    }
    Operand low = e.machine(Op::v_cvt_f32_u32, {e.low(b)}), high = e.machine(Op::v_cvt_f32_u32, {e.high(b)});
    Operand inverse = e.machine(Op::v_rcp_f32, {e.fma(Type::f32, high, imm_f32(0x1p32F), low)});
    Operand scaled = e.fmul(Type::f32, inverse, imm_f32(0x1.fffff8p63F));
    high = e.machine(Op::v_trunc_f32, {e.fmul(Type::f32, scaled, imm_f32(0x1p-32F))});
    low = e.machine(Op::v_cvt_u32_f32, {e.fma(Type::f32, high, imm_f32(-0x1p32F), scaled)});
    return e.pair(low, e.machine(Op::v_cvt_u32_f32, {high}));
}

// Newton's method leaves the quotient at most two short.
Operand divide_unsigned(GenericBuilder& e, Operand a, Operand b, bool wants_remainder) {
    Operand inverse = estimate_reciprocal(e, b), negated = e.negate(b);
    for (unsigned round = 0; round < bit_count(a.width) / 32; ++round)
        inverse = e.add(inverse, multiply_high(e, inverse, e.mul(negated, inverse)));
    Operand quotient = multiply_high(e, a, inverse);
    Operand remainder = e.sub(a, e.mul(quotient, b));
    for (unsigned round = 0; round < 2; ++round) {
        Operand is_short = e.icmp(Predicate::uge, remainder, b);
        // Choices that follow each other share one scalar compare.
        Operand reduced = wants_remainder || round == 0 ? e.sub(remainder, b) : Operand();
        if (!wants_remainder) quotient = e.select(is_short, e.add(quotient, imm_like(a, 1)), quotient);
        if (!reduced.is_none()) remainder = e.select(is_short, reduced, remainder);
    }
    return wants_remainder ? remainder : quotient;
}

Operand divide_variable(GenericBuilder& e, Operand a, Operand b, Division kind) {
    if (!kind.is_signed) return divide_unsigned(e, a, b, kind.wants_remainder);
    unsigned top_bit = bit_count(a.width) - 1;
    auto apply_sign = [&](Operand value, Operand sign) { return e.sub(e.bit_xor(value, sign), sign); };
    auto magnitude = [&](Operand value) {
        return value.width == Width::b32 ? e.compute(Op::abs, Type::i32, {value})
                                         : apply_sign(value, e.ashr(value, top_bit));
    };
    Operand dividend = magnitude(a);
    Operand result = divide_unsigned(e, dividend, magnitude(b), kind.wants_remainder);
    return apply_sign(result, e.ashr(kind.wants_remainder ? a : e.bit_xor(a, b), top_bit));
}

// For a 64-bit dividend whose magnitude is known to fit in 32 bits. A divisor that does not fit is larger.
Operand divide_short_dividend(GenericBuilder& e, Operand a, Operand b, Division kind) {
    auto sign_of = [&](Operand value) {
        return kind.is_signed && !e.known(value).is_non_negative() ? e.ashr(value, 63) : imm64(0);
    };
    auto magnitude = [&](Operand value, Operand sign) {
        if (sign.is_constant() || !e.known(value).fits_signed(32)) return e.sub(e.bit_xor(value, sign), sign);
        return e.widen(e.compute(Op::abs, Type::i32, {e.low(value)}));
    };
    Operand a_sign = sign_of(a), b_sign = sign_of(b);
    Operand dividend = e.low(magnitude(a, a_sign)), divisor = magnitude(b, b_sign);
    Operand result = divide_unsigned(e, dividend, e.low(divisor), kind.wants_remainder);
    Operand fits = e.icmp(Predicate::eq, e.high(divisor), imm(0));
    result = e.widen(e.select(fits, result, kind.wants_remainder ? dividend : imm(0)));
    Operand sign = kind.wants_remainder ? a_sign : e.bit_xor(a_sign, b_sign);
    return e.sub(e.bit_xor(result, sign), sign);
}

// Most 64-bit operands fit in 32 bits, and then need a fifth of the instructions.
Operand divide_with_shortcut(GenericBuilder& e, Operand a, Operand b, Division kind) {
    if (e.known(a).fits_unsigned(32) || (kind.is_signed && e.known(a).fits_signed(32)))
        return divide_short_dividend(e, a, b, kind);
    Operand high = e.high(a);
    Operand is_small = e.icmp(Predicate::eq, e.bit_or(high, e.high(b)), imm(0));
    auto small = [&] {
        Operand low = e.low(a);
        return GenericBuilder::Values{e.widen(divide_unsigned(e, low, e.low(b), kind.wants_remainder))};
    };
    return e.choose(is_small, small, [&] { return GenericBuilder::Values{divide_variable(e, a, b, kind)}; })[0];
}

} // namespace

Operand multiply_high(GenericBuilder& e, Operand a, Operand b, bool is_signed) {
    if (a.width == Width::b32) return e.binary(is_signed ? Op::smul_high : Op::umul_high, a, b);
    Operand a0 = e.low(a), a1 = e.high(a), b0 = e.low(b), b1 = e.high(b);
    Operand carry = e.widen(e.binary(Op::umul_high, a0, b0));
    Operand first = e.add(wide_product(e, a1, b0), carry);
    carry = e.widen(e.low(first));
    Operand second = e.add(wide_product(e, a0, b1), carry);
    carry = e.widen(e.high(first));
    Operand result = e.add(wide_product(e, a1, b1), carry);
    result = e.add(result, e.widen(e.high(second)));
    if (!is_signed) return result;
    result = e.sub(result, e.bit_and(e.ashr(a, 63), b));
    return e.sub(result, e.bit_and(e.ashr(b, 63), a));
}

Operand divide(GenericBuilder& e, Operand a, Operand b, Division kind) {
    if (b.is_constant(0) || b.is_undef()) return Operand::undef(a.width);
    unsigned width = bit_count(a.width);
    unsigned bits = std::max(e.known(a).unsigned_bits(), e.known(b).unsigned_bits());
    if (bits < width) kind.is_signed = false;
    // One more, for the lowest number divided by -1.
    if (kind.is_signed) bits = std::max(e.known(a).signed_bits(), e.known(b).signed_bits()) + (b.is_constant() ? 0 : 1);
    if (width == 64 && bits <= 32 && !(kind.is_signed && b.is_constant(UINT64_MAX))) {
        Operand low = e.low(a);
        return e.widen(divide(e, low, e.low(b), kind), kind.is_signed);
    }
    if (!kind.is_signed && kind.wants_remainder && b.is_constant() && std::has_single_bit(b.bits))
        return e.bit_and(a, imm_like(a, b.bits - 1));
    if (!b.is_constant() && bits > float_division_bits)
        return width == 64 ? divide_with_shortcut(e, a, b, kind) : divide_variable(e, a, b, kind);
    Operand quotient = b.is_constant() ? constant_quotient(e, a, b, kind) : float_quotient(e, a, b, kind.is_signed);
    return kind.wants_remainder ? e.sub(a, e.mul(quotient, b)) : quotient;
}

} // namespace swell

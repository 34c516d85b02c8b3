// Exponentials, logarithms and powers.

#include "lower/expansions/floats.h"

#include <cmath>
#include <numbers>

namespace swell {
namespace {

constexpr Type f16 = Type::f16, f32 = Type::f32, f64 = Type::f64;

// A constant to twice the precision of an f32.
struct Split {
    float head, tail;
};

struct BaseFacts {
    Split log2_of_base, log_of_2;
    float underflows_below, overflows_above; // of the exponential
    float denormal_below;
    float shift, unshift; // base^(x + shift) * unshift is base^x
};

constexpr BaseFacts base_e = {
    .log2_of_base = {0x1.715476p+0F, 0x1.4ae0bep-26F},
    .log_of_2 = {0x1.62e42ep-1F, 0x1.efa39ep-25F},
    .underflows_below = -0x1.9d1da0p+6F,
    .overflows_above = 0x1.62e430p+6F,
    .denormal_below = -0x1.5d58a0p+6F,
    .shift = 64,
    .unshift = 0x1.969d48p-93F,
};
constexpr BaseFacts base_ten = {
    .log2_of_base = {0x1.a934f0p+1F, 0x1.2f346ep-24F},
    .log_of_2 = {0x1.344134p-2F, 0x1.09f79ep-26F},
    .underflows_below = -0x1.66d3e8p+5F,
    .overflows_above = 0x1.344136p+5F,
    .denormal_below = -0x1.2f7030p+5F,
    .shift = 32,
    .unshift = 0x1.9f623ep-107F,
};

const BaseFacts& facts_of(Base base) {
    return base == Base::e ? base_e : base_ten;
}

// What rounding lost of `product`, which is a * factor.head, with the tail's share.
Operand product_error(GenericBuilder& e, Operand a, Split factor, Operand product) {
    return e.fma(f32, a, imm_f32(factor.tail), e.fma(f32, a, imm_f32(factor.head), e.fneg(f32, product)));
}

Operand exp2_f32(GenericBuilder& e, Operand a, uint32_t flags) {
    if (denormal_mode(e, f32).outputs == Denormals::flushed) return e.machine(Op::v_exp_f32, {a}, flags);
    // The instruction flushes denormal results.
    Operand is_small = e.fcmp(Predicate::olt, f32, a, imm_f32(-126));
    Operand result = e.machine(Op::v_exp_f32, {e.fadd(f32, a, e.select(is_small, imm_f32(64), imm(0)))});
    return e.machine(Op::v_ldexp_f32, {result, e.select(is_small, imm(-64), imm(0))});
}

Operand estimate_exponential(GenericBuilder& e, Base base, Operand a) {
    auto exp2_times = [&](float factor) { return e.machine(Op::v_exp_f32, {e.fmul(f32, a, imm_f32(factor))}); };
    if (base == Base::e) return exp2_times(base_e.log2_of_base.head);
    Operand head = exp2_times(0x1.a92000p+1F);
    return e.fmul(f32, head, exp2_times(0x1.4f0978p-11F));
}

Operand approximate_exponential(GenericBuilder& e, Base base, Operand a) {
    if (denormal_mode(e, f32).outputs == Denormals::flushed) return estimate_exponential(e, base, a);
    const BaseFacts& facts = facts_of(base);
    Operand is_small = e.fcmp(Predicate::olt, f32, a, imm_f32(facts.denormal_below));
    Operand result = estimate_exponential(e, base, e.select(is_small, e.fadd(f32, a, imm_f32(facts.shift)), a));
    return e.select(is_small, e.fmul(f32, result, imm_f32(facts.unshift)), result);
}

Operand accurate_exponential(GenericBuilder& e, const BaseFacts& facts, Operand a, uint32_t flags) {
    Operand product = e.fmul(f32, a, imm_f32(facts.log2_of_base.head));
    Operand error = product_error(e, a, facts.log2_of_base, product);
    Operand whole = e.machine(Op::v_rndne_f32, {product});
    Operand fraction = e.machine(Op::v_exp_f32, {e.fadd(f32, e.fsub(f32, product, whole), error)});
    Operand result = e.machine(Op::v_ldexp_f32, {fraction, e.machine(Op::v_cvt_i32_f32, {whole})});
    result = e.select(e.fcmp(Predicate::olt, f32, a, imm_f32(facts.underflows_below)), imm(0), result);
    if ((flags & flag::no_infinities) != 0) return result;
    return e.select(e.fcmp(Predicate::ogt, f32, a, imm_f32(facts.overflows_above)), imm_f32(INFINITY), result);
}

Operand change_base(GenericBuilder& e, Operand log2, Split factor, uint32_t flags) {
    Operand product = e.fmul(f32, log2, imm_f32(factor.head));
    Operand result = e.fadd(f32, product, product_error(e, log2, factor, product));
    if ((flags & flag::no_nans) != 0 && (flags & flag::no_infinities) != 0) return result;
    return e.select(e.fcmp(Predicate::olt, f32, e.fabs(f32, log2), imm_f32(INFINITY)), result, log2);
}

// log2 of a finite, positive f32 to some 33 bits, as an f64. With the mantissa m near 1 and s = (m - 1) / (m + 1),
// ln m is 2 (s + s^3 / 3 + s^5 / 5 + ...).
Operand long_logarithm(GenericBuilder& e, Operand a) {
    Operand mantissa = e.machine(Op::v_frexp_mant_f32, {a});
    Operand shift = e.to_integer(e.fcmp(Predicate::olt, f32, mantissa, imm_float(f32, std::numbers::sqrt2 / 2)));
    Operand m = convert_float(e, e.machine(Op::v_ldexp_f32, {mantissa, shift}), f32, f64);
    Operand below = e.fadd(f64, m, imm_float(f64, -1)), above = e.fadd(f64, m, imm_float(f64, 1));
    Operand inverse = e.machine(Op::v_rcp_f64, {above});
    Operand s = e.fmul(f64, below, inverse);
    s = e.fma(f64, e.fma(f64, e.fneg(f64, s), above, below), inverse, s);
    Operand square = e.fmul(f64, s, s);
    auto coefficient = [](int power) { return imm_float(f64, 2 * std::numbers::log2e / power); };
    Operand series = coefficient(13);
    for (int power = 11; power > 0; power -= 2) series = e.fma(f64, series, square, coefficient(power));
    return e.fma(f64, s, series, e.machine(Op::v_cvt_f64_i32, {e.sub(float_exponent(e, f32, a), shift)}));
}

// a^b, for a finite, positive a.
Operand accurate_power(GenericBuilder& e, Operand a, Operand b) {
    Operand log2 = long_logarithm(e, a);
    Operand product = e.fmul(f64, log2, convert_float(e, b, f32, f64));
    Operand whole = e.machine(Op::v_rndne_f64, {product});
    Operand fraction = e.machine(Op::v_exp_f32, {convert_float(e, e.fsub(f64, product, whole), f64, f32)});
    return e.machine(Op::v_ldexp_f32, {fraction, e.machine(Op::v_cvt_i32_f64, {whole})});
}

// a^b, given |a|^b.
Operand with_sign_of_power(GenericBuilder& e, Operand magnitude, Operand a, Operand b, uint32_t flags) {
    constexpr unsigned negative_finite = 0x18;
    Operand half = imm_f32(0.5F);
    Operand is_odd = e.fcmp(Predicate::oeq, f32, e.machine(Op::v_fract_f32, {e.fmul(f32, e.fabs(f32, b), half)}), half);
    Operand result = e.compute(Op::fcopysign, f32, {magnitude, e.select(is_odd, a, imm(0))});
    if ((flags & flag::no_nans) != 0) return result;
    if (denormal_mode(e, f32).inputs != Denormals::kept) a = e.compute(Op::fcanonicalize, f32, {a});
    Operand has_fraction = e.fcmp(Predicate::une, f32, e.machine(Op::v_trunc_f32, {b}), b);
    return e.select(e.bit_and(has_fraction, is_in_class(e, f32, a, negative_finite)), imm_f32(NAN), result);
}

} // namespace

Operand exponential(GenericBuilder& e, Type type, Base base, Operand a, const FloatRules& rules) {
    if (base == Base::two) return type == f16 ? e.machine(Op::v_exp_f16, {a}) : exp2_f32(e, a, rules.flags);
    if (type == f16) return convert_float(e, estimate_exponential(e, base, convert_float(e, a, f16, f32)), f32, f16);
    return rules.approximate ? approximate_exponential(e, base, a)
                             : accurate_exponential(e, facts_of(base), a, rules.flags);
}

Operand logarithm(GenericBuilder& e, Type type, Base base, Operand a, const FloatRules& rules) {
    Split factor = base == Base::two ? Split{1, 0} : facts_of(base).log_of_2;
    float nearest = factor.head + factor.tail;
    if (type == f16) {
        Operand log2 = e.machine(Op::v_log_f16, {a});
        if (base == Base::two) return log2;
        return convert_float(e, e.fmul(f32, convert_float(e, log2, f16, f32), imm_f32(nearest)), f32, f16);
    }
    // The instruction flushes denormal sources.
    Operand is_small = imm_bool(false);
    if (denormal_mode(e, f32).inputs != Denormals::flushed) {
        is_small = e.fcmp(Predicate::olt, f32, a, imm_f32(0x1p-126F));
        a = e.machine(Op::v_ldexp_f32, {a, e.select(is_small, imm(32), imm(0))});
    }
    Operand result = e.machine(Op::v_log_f32, {a}, rules.flags);
    Operand excess = e.select(is_small, imm_f32(32 * nearest), imm(0));
    if (base != Base::two && rules.approximate) {
        if (excess.is_constant()) return e.compute(Op::fmul, f32, {result, imm_f32(nearest)}, rules.flags);
        return e.fma(f32, result, imm_f32(nearest), e.fneg(f32, excess));
    }
    if (base != Base::two) result = change_base(e, result, factor, rules.flags);
    return excess.is_constant() ? result : e.fsub(f32, result, excess);
}

Operand power(GenericBuilder& e, Type type, Operand a, Operand b, const FloatRules& rules) {
    a = convert_float(e, a, type, f32);
    b = convert_float(e, b, type, f32);
    Operand base = e.fabs(f32, a);
    // The legacy product of zero and anything is zero, which makes x^0 and 1^y both 1.
    Operand product = e.machine(Op::v_mul_legacy_f32, {b, logarithm(e, f32, Base::two, base, {})});
    Operand result = exp2_f32(e, product, 0);
    // The estimate loses up to eight bits, and is right for every special case.
    if (type == f32 && !rules.approximate) {
        Operand is_in_range = e.fcmp(Predicate::olt, f32, e.fabs(f32, product), imm_f32(256));
        Operand is_ordinary = e.bit_and(is_in_range, e.fcmp(Predicate::one, f32, product, imm(0)));
        result = e.select(is_ordinary, accurate_power(e, base, b), result);
    }
    return convert_float(e, with_sign_of_power(e, result, a, b, rules.flags), f32, type);
}

} // namespace swell

// Exponentials, logarithms and other floating-point functions of a few instructions.

#include "lower/floats.h"

#include <cmath>

namespace swell {
namespace {

constexpr Type f16 = Type::f16, f32 = Type::f32;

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

// The instructions for a minimum or maximum that returns any NaN. A packed one serves for a single f16.
struct Propagating {
    FloatOps of_two, of_three;
};
constexpr Propagating minimum = {{Op::v_minimum_f16, Op::v_minimum_f32, Op::v_minimum_f64},
                                 {Op::v_pk_minimum3_f16, Op::v_minimum3_f32, Op::count}};
constexpr Propagating maximum = {{Op::v_maximum_f16, Op::v_maximum_f32, Op::v_maximum_f64},
                                 {Op::v_pk_maximum3_f16, Op::v_maximum3_f32, Op::count}};

const BaseFacts& facts_of(Base base) {
    return base == Base::e ? base_e : base_ten;
}

// What rounding lost of `product`, which is a * factor.head, with the tail's share.
Operand product_error(Emitter& e, Operand a, Split factor, Operand product) {
    return e.fma(f32, a, imm_f32(factor.tail), e.fma(f32, a, imm_f32(factor.head), e.fneg(f32, product)));
}

Operand exp2_f32(Emitter& e, Operand a, uint32_t flags) {
    if (!e.fn.float_mode.f32_denormals) return e.machine(Op::v_exp_f32, {a}, flags);
    // The instruction flushes denormal results.
    Operand is_small = e.fcmp(Predicate::olt, f32, a, imm_f32(-126));
    Operand result = e.machine(Op::v_exp_f32, {e.fadd(f32, a, e.select(is_small, imm_f32(64), imm(0)))});
    return e.machine(Op::v_ldexp_f32, {result, e.select(is_small, imm(-64), imm(0))});
}

Operand estimate_exponential(Emitter& e, Base base, Operand a) {
    auto exp2_times = [&](float factor) { return e.machine(Op::v_exp_f32, {e.fmul(f32, a, imm_f32(factor))}); };
    if (base == Base::e) return exp2_times(base_e.log2_of_base.head);
    Operand head = exp2_times(0x1.a92000p+1F);
    return e.fmul(f32, head, exp2_times(0x1.4f0978p-11F));
}

Operand approximate_exponential(Emitter& e, Base base, Operand a) {
    if (!e.fn.float_mode.f32_denormals) return estimate_exponential(e, base, a);
    const BaseFacts& facts = facts_of(base);
    Operand is_small = e.fcmp(Predicate::olt, f32, a, imm_f32(facts.denormal_below));
    Operand result = estimate_exponential(e, base, e.select(is_small, e.fadd(f32, a, imm_f32(facts.shift)), a));
    return e.select(is_small, e.fmul(f32, result, imm_f32(facts.unshift)), result);
}

Operand accurate_exponential(Emitter& e, const BaseFacts& facts, Operand a, uint32_t flags) {
    Operand product = e.fmul(f32, a, imm_f32(facts.log2_of_base.head));
    Operand error = product_error(e, a, facts.log2_of_base, product);
    Operand whole = e.machine(Op::v_rndne_f32, {product});
    Operand fraction = e.machine(Op::v_exp_f32, {e.fadd(f32, e.fsub(f32, product, whole), error)});
    Operand result = e.machine(Op::v_ldexp_f32, {fraction, e.machine(Op::v_cvt_i32_f32, {whole})});
    result = e.select(e.fcmp(Predicate::olt, f32, a, imm_f32(facts.underflows_below)), imm(0), result);
    if ((flags & flag::no_infinities) != 0) return result;
    return e.select(e.fcmp(Predicate::ogt, f32, a, imm_f32(facts.overflows_above)), imm_f32(INFINITY), result);
}

Operand change_base(Emitter& e, Operand log2, Split factor, uint32_t flags) {
    Operand product = e.fmul(f32, log2, imm_f32(factor.head));
    Operand result = e.fadd(f32, product, product_error(e, log2, factor, product));
    if ((flags & flag::no_nans) != 0 && (flags & flag::no_infinities) != 0) return result;
    return e.select(e.fcmp(Predicate::olt, f32, e.fabs(f32, log2), imm_f32(INFINITY)), result, log2);
}

bool is_never_signalling(const Emitter& e, Type type, Operand a, unsigned depth = 0) {
    constexpr unsigned max_depth = 3;
    if (a.is_undef()) return true;
    if (a.is_constant()) {
        auto is_half_nan = [](uint64_t bits) { return (bits & 0x7fff) > 0x7c00; };
        if (type == f32) return !std::isnan(std::bit_cast<float>(static_cast<uint32_t>(a.bits)));
        if (type == Type::f64) return !std::isnan(std::bit_cast<double>(a.bits));
        return !is_half_nan(a.bits) && !is_half_nan(a.bits >> 16);
    }
    const Instr* def = e.fn.def_of(a);
    if (!def || depth == max_depth) return false;
    auto source = [&](unsigned index) { return is_never_signalling(e, type, def->use(index), depth + 1); };
    switch (def->op) {
    case Op::fadd:
    case Op::fmul:
    case Op::fma:
    case Op::fmin:
    case Op::fmax:
    case Op::fcanonicalize: return def->type == type;
    case Op::fneg:
    case Op::fabs:
    case Op::fcopysign: return def->type == type && source(0);
    case Op::select: return source(1) && source(2);
    default: return def->info().is_valu() && !def->info().has(trait::matrix) && def->info().defs[0].type == type;
    }
}

} // namespace

Operand exponential(Emitter& e, Type type, Base base, Operand a, const FloatRules& rules) {
    if (base == Base::two) return type == f16 ? e.machine(Op::v_exp_f16, {a}) : exp2_f32(e, a, rules.flags);
    if (type == f16) return convert_float(e, estimate_exponential(e, base, convert_float(e, a, f16, f32)), f32, f16);
    return rules.approximate ? approximate_exponential(e, base, a)
                             : accurate_exponential(e, facts_of(base), a, rules.flags);
}

Operand logarithm(Emitter& e, Type type, Base base, Operand a, const FloatRules& rules) {
    Split factor = base == Base::two ? Split{1, 0} : facts_of(base).log_of_2;
    float nearest = factor.head + factor.tail;
    if (type == f16) {
        constexpr uint32_t half_ln_2 = 0x398c, half_log10_2 = 0x34d1;
        Operand log2 = e.machine(Op::v_log_f16, {a});
        return base == Base::two ? log2 : e.fmul(f16, log2, imm(base == Base::e ? half_ln_2 : half_log10_2));
    }
    // The instruction flushes denormal sources.
    Operand is_small = imm_bool(false);
    if (e.fn.float_mode.f32_denormals) {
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

Operand power(Emitter& e, Type type, Operand a, Operand b, const FloatRules& rules) {
    Operand log2 = logarithm(e, f32, Base::two, convert_float(e, a, type, f32), rules);
    // The legacy product of zero and anything is zero, which makes x^0 and 1^y both 1.
    Operand product = e.machine(Op::v_mul_legacy_f32, {convert_float(e, b, type, f32), log2});
    return convert_float(e, exp2_f32(e, product, rules.flags), f32, type);
}

Operand integer_power(Emitter& e, Type type, Operand a, Operand exponent, const FloatRules& rules) {
    Operand one = imm_float(type, 1), is_negative = e.icmp(Predicate::slt, exponent, imm(0));
    // The state is the product so far, the current square, and the bits of the exponent that are left.
    auto square_and_multiply = [&](Emitter::Values& state) {
        Operand product = state[0].same_source(one) ? state[1] : e.fmul(type, state[0], state[1]);
        state = {e.select(e.to_condition(state[2]), product, state[0]), e.fmul(type, state[1], state[1]),
                 e.lshr(state[2], 1)};
        return e.icmp(Predicate::ne, state[2], imm(0));
    };
    Emitter::Values state = {one, a, e.select(is_negative, e.negate(exponent), exponent)};
    if (exponent.is_value()) state = e.repeat(state, square_and_multiply);
    while (!exponent.is_value() && !state[2].is_constant(0)) square_and_multiply(state);
    return is_negative.is_constant(0) ? state[0]
                                      : e.select(is_negative, divide_floats(e, type, one, state[0], rules), state[0]);
}

Operand sine(Emitter& e, Type type, Operand a, bool is_cosine) {
    constexpr uint32_t half_turns_per_radian = 0x3118, single_turns_per_radian = 0x3e22f983;
    Operand turns = e.fmul(type, a, imm(type == f16 ? half_turns_per_radian : single_turns_per_radian));
    if (type == f16) return e.machine(is_cosine ? Op::v_cos_f16 : Op::v_sin_f16, {turns});
    return e.machine(is_cosine ? Op::v_cos_f32 : Op::v_sin_f32, {turns});
}

Operand min_max_number(Emitter& e, Op op, Type type, Operand a, Operand b, uint32_t flags) {
    auto quiet = [&](Operand x) {
        bool is_safe = !e.fn.float_mode.ieee || (flags & flag::no_nans) != 0 || is_never_signalling(e, type, x);
        return is_safe ? x : e.compute(Op::fcanonicalize, type, {x});
    };
    return e.compute(op, type, {quiet(a), quiet(b)}, flags);
}

Operand min_max_propagating(Emitter& e, Op op, Type type, Operand a, Operand b, uint32_t flags) {
    if ((flags & flag::no_nans) != 0) return e.compute(op, type, {a, b}, flags);
    const Propagating& native = op == Op::fmin ? minimum : maximum;
    if (has_op(e.fn.target, native.of_two[type])) return e.machine(native.of_two[type], {a, b});
    if (type != Type::f64 && has_op(e.fn.target, native.of_three[type]))
        return e.machine(native.of_three[type], {a, b, b});
    Operand result = e.compute(op, type, {a, b}, flags);
    return e.select(e.fcmp(Predicate::ord, type, a, b), result, type == f16 ? imm(0x7e00) : imm_float(type, NAN));
}

std::pair<Operand, Operand> split_at_point(Emitter& e, Type type, Operand a) {
    Operand whole = e.machine(float_op::trunc[type], {a});
    // An infinity has no fraction.
    Operand is_whole = e.fcmp(Predicate::oeq, type, a, whole);
    Operand fraction = e.select(is_whole, imm_float(type, 0), e.fsub(type, a, whole));
    return {e.compute(Op::fcopysign, type, {fraction, a}), whole};
}

Operand round_half_away(Emitter& e, Type type, Operand a) {
    Operand whole = e.machine(float_op::trunc[type], {a});
    Operand goes_on = e.fcmp(Predicate::oge, type, e.fabs(type, e.fsub(type, a, whole)), imm_float(type, 0.5));
    Operand step = e.select(goes_on, imm_float(type, 1), imm_float(type, 0));
    return e.fadd(type, whole, e.compute(Op::fcopysign, type, {step, a}));
}

Operand scale_by_power_of_two(Emitter& e, Type type, Operand a, const Number& exponent) {
    Integers integers(e);
    unsigned bits = type == f16 ? 16 : 32;
    Number count = exponent;
    if (count.bits > bits) {
        count = integers.min_max(Op::smin, count, Number::constant(count.bits, INT16_MAX));
        count = integers.min_max(Op::smax, count, Number::constant(count.bits, INT16_MIN));
    }
    return e.machine(float_op::ldexp[type], {a, integers.resize(count, bits, true).value});
}

Operand float_exponent(Emitter& e, Type type, Operand a) {
    Operand exponent = e.machine(float_op::exponent[type], {a});
    return type == f16 ? e.extract(exponent, 0, 16, true) : exponent;
}

Operand is_in_class(Emitter& e, Type type, Operand a, unsigned classes) {
    if (type == Type::bf16) return is_in_class(e, f32, e.shl(a, 16), classes);
    return e.machine(float_op::test_class[type], {a, imm(classes)});
}

} // namespace swell

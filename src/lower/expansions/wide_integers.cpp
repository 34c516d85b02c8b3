// Integers of more than 64 bits, limb by limb.

#include "lower/expansions/integers.h"

#include "support/bits.h"

#include <algorithm>

namespace swell {
namespace {

Predicate unsigned_form(Predicate predicate) {
    constexpr int distance = static_cast<int>(Predicate::sgt) - static_cast<int>(Predicate::ugt);
    return predicate >= Predicate::sgt ? static_cast<Predicate>(static_cast<int>(predicate) - distance) : predicate;
}

} // namespace

Number Integers::wide_add(Op op, const Number& a, const Number& b) {
    Number result = a;
    Operand carry = imm_bool(false);
    for (size_t i = 0; i < a.limbs.size(); ++i) {
        Operand partial = e.binary(op, a.limbs[i], b.limbs[i]);
        result.limbs[i] = e.binary(op, partial, e.widen(e.to_integer(carry)));
        if (i + 1 == a.limbs.size()) break;
        Predicate wrapped = op == Op::add ? Predicate::ult : Predicate::ugt;
        Operand first = e.icmp(wrapped, partial, a.limbs[i]);
        carry = i == 0 ? first : e.bit_or(first, e.icmp(wrapped, result.limbs[i], partial));
    }
    return result;
}

// Long multiplication in dwords: a product and two dwords always fit in 64 bits.
Number Integers::wide_multiply(const Number& a, const Number& b) {
    unsigned count = divide_up(a.bits, 32);
    std::vector<Operand> sum(count, imm(0));
    for (unsigned i = 0; i < count; ++i) {
        Operand carry = imm(0), factor = e.widen(dword(a, i));
        if (factor.is_constant(0)) continue;
        for (unsigned j = 0; i + j < count; ++j) {
            Operand total = e.mul(factor, e.widen(dword(b, j)));
            total = e.add(total, e.widen(sum[i + j]));
            total = e.add(total, e.widen(carry));
            sum[i + j] = e.low(total);
            carry = e.high(total);
        }
    }
    return from_dwords(a.bits, sum);
}

Number Integers::wide_shift(Op op, const Number& a, Operand count) {
    bool left = op == Op::shl;
    std::vector<Operand> limbs = left ? a.limbs : filled(a, op == Op::ashr).limbs;
    Operand fill = op == Op::ashr ? e.ashr(limbs.back(), 63) : imm64(0);
    // From here on, bits move towards limb 0.
    if (left) std::ranges::reverse(limbs);
    auto limb = [&](size_t index) { return index < limbs.size() ? limbs[index] : fill; };
    for (size_t step = 1; step < limbs.size(); step *= 2) {
        // The top bit needs no mask, and a count that is too large then does what it does in llc's code.
        Operand moves = step * 2 >= limbs.size() ? e.icmp(Predicate::uge, count, imm(step * 64))
                                                 : e.icmp(Predicate::ne, e.bit_and(count, imm(step * 64)), imm(0));
        for (size_t i = 0; i < limbs.size(); ++i) limbs[i] = e.select(moves, limb(i + step), limbs[i]);
    }
    Op near = left ? Op::shl : Op::lshr, far = left ? Op::lshr : Op::shl;
    bool moves_whole_limbs = count.is_constant() && count.bits % 64 == 0;
    Operand amount = e.bit_and(count, imm(63));
    for (size_t i = 0; i < limbs.size() && !moves_whole_limbs; ++i) {
        Operand next = e.binary(far, limb(i + 1), imm(1));
        next = e.binary(far, next, e.bit_xor(amount, imm(63)));
        limbs[i] = e.bit_or(e.binary(near, limbs[i], amount), next);
    }
    if (left) std::ranges::reverse(limbs);
    return {a.bits, {}, limbs};
}

// One bit a round: the dividend is shifted into the remainder, and the quotient into its place.
Number Integers::wide_divide(const Number& a, const Number& b, Division kind) {
    Number dividend = filled(kind.is_signed ? abs(a) : a, false);
    Number divisor = filled(kind.is_signed ? abs(b) : b, false);
    unsigned bits = dividend.bits;
    size_t count = dividend.limbs.size();
    auto quotient_of = [&](const GenericBuilder::Values& state) {
        return Number::from_parts(bits, {&state[0], count});
    };
    auto remainder_of = [&](const GenericBuilder::Values& state) {
        return Number::from_parts(bits, {&state[count], count});
    };

    GenericBuilder::Values start = dividend.limbs;
    start.resize(2 * count, imm64(0));
    start.push_back(imm(bits));
    GenericBuilder::Values end = e.repeat(start, [&](GenericBuilder::Values& state) {
        // The remainder has no more bits than have been shifted in, so it cannot overflow.
        Number both = shift(Op::shl, Number::from_parts(2 * bits, {state.data(), 2 * count}), imm(1));
        std::ranges::copy(both.limbs, state.begin());
        Number remainder = remainder_of(state);
        Operand fits = compare(Predicate::uge, remainder, divisor);
        std::ranges::copy(select(fits, binary(Op::sub, remainder, divisor), remainder).limbs, &state[count]);
        state[0] = e.bit_or(state[0], e.widen(e.to_integer(fits)));
        state.back() = e.sub(state.back(), imm(1));
        return e.icmp(Predicate::ne, state.back(), imm(0));
    });
    Number result = resize(kind.wants_remainder ? remainder_of(end) : quotient_of(end), a.bits);
    if (!kind.is_signed) return result;
    return negate_if(is_negative(kind.wants_remainder ? a : binary(Op::bit_xor, a, b)), result);
}

Operand Integers::wide_compare(Predicate predicate, const Number& a, const Number& b) {
    bool is_signed = predicate >= Predicate::sgt;
    std::vector<Operand> left = filled(a, is_signed).limbs, right = filled(b, is_signed).limbs;
    Operand result = e.icmp(unsigned_form(predicate), left[0], right[0]);
    for (size_t i = 1; i < left.size(); ++i) {
        Operand here = e.icmp(i + 1 == left.size() ? predicate : unsigned_form(predicate), left[i], right[i]);
        if (predicate == Predicate::eq || predicate == Predicate::ne)
            result = e.binary(predicate == Predicate::eq ? Op::bit_and : Op::bit_or, result, here);
        else
            result = e.select(e.icmp(Predicate::eq, left[i], right[i]), result, here);
    }
    return result;
}

} // namespace swell

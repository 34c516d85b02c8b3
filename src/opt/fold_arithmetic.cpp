#include "opt/folds.h"

#include <algorithm>

namespace swell {
namespace {

constexpr uint32_t wrap_flags = flag::no_unsigned_wrap | flag::no_signed_wrap;

Operand fold_add(Rewriter& rw, const Instr& add) {
    const Operand& a = add.use(0);
    const Operand& b = add.use(1);
    if (b.is_constant(0)) return a;
    for (unsigned i = 0; i < 2; ++i) {
        const Instr* negation = rw.match(add.use(i), Op::sub);
        if (negation != nullptr && negation->use(0).is_constant(0) && !b.is_constant() && add.type == Type::i32)
            return rw.make(Op::sub, add.type, {add.use(1 - i), negation->use(1)});
    }
    const Instr* inner = b.is_constant() ? rw.match_with_constant(a, Op::add) : nullptr;
    if (inner == nullptr) return {};
    Operand total = Operand::constant(b.bits + inner->use(1).bits, b.width);
    uint32_t flags = add.flags & inner->flags;
    bool is_negative = rw.known(b).is_negative();
    if (is_negative == rw.known(inner->use(1)).is_negative() && is_negative != rw.known(total).is_negative())
        flags &= ~flag::no_signed_wrap;
    return rw.make(Op::add, add.type, {inner->use(0), total}, flags);
}

Operand fold_sub(Rewriter& rw, const Instr& sub) {
    const Operand& a = sub.use(0);
    const Operand& b = sub.use(1);
    if (a.is_value() && a.same_source(b)) return Operand::constant(0, a.width);
    if (!b.is_constant()) return {};
    Operand negated = Operand::constant(-b.bits, b.width);
    return rw.make(Op::add, sub.type, {a, negated}, negated.bits == b.bits ? 0 : sub.flags & flag::no_signed_wrap);
}

Operand fold_mul(Rewriter& rw, const Instr& mul) {
    const Operand& a = mul.use(0);
    const Operand& b = mul.use(1);
    if (!b.is_constant()) return {};
    if (std::has_single_bit(b.bits)) {
        uint32_t flags = rw.known(b).is_negative() ? 0 : mul.flags & wrap_flags;
        return rw.make(Op::shl, mul.type, {a, Operand::constant(std::countr_zero(b.bits))}, flags);
    }
    if (b.bits == low_bits(bit_count(b.width))) return rw.make(Op::sub, mul.type, {Operand::constant(0, b.width), a});
    return {};
}

Operand fold_extremum(const Rewriter& rw, const Instr& instr) {
    const Operand& a = instr.use(0);
    const Operand& b = instr.use(1);
    if (a.same_source(b)) return a;
    Known known_a = rw.known(a);
    Known known_b = rw.known(b);
    bool is_signed = instr.op == Op::smin || instr.op == Op::smax;
    if (is_signed && !(known_a.is_non_negative() && known_b.is_non_negative())) return {};
    bool is_minimum = instr.op == Op::smin || instr.op == Op::umin;
    if (known_a.maybe_ones() <= known_b.ones) return is_minimum ? a : b;
    if (known_b.maybe_ones() <= known_a.ones) return is_minimum ? b : a;
    return {};
}

} // namespace

Operand fold_arithmetic(Rewriter& rw, Instr& instr) {
    switch (instr.op) {
    case Op::add: return fold_add(rw, instr);
    case Op::sub: return fold_sub(rw, instr);
    case Op::mul: return fold_mul(rw, instr);
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax: return fold_extremum(rw, instr);
    case Op::abs: return rw.known(instr.use(0)).is_non_negative() ? instr.use(0) : Operand();
    default: return {};
    }
}

} // namespace swell

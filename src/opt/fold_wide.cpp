#include "opt/folds.h"

namespace swell {
namespace {

bool has_halves(const Rewriter& rw, const Operand& wide) {
    return wide.is_constant() || rw.match(wide, Op::pair) != nullptr;
}

bool is_small_count(const Rewriter& rw, const Operand& count) {
    return (rw.known(count).zeros & 32) != 0;
}

// The low half of the result from the low halves of the sources alone, or none if it depends on more.
Operand compute_low_half(Rewriter& rw, const Instr& wide) {
    if (wide.type != Type::i64) return {};
    switch (wide.op) {
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
        return rw.make(wide.op, Type::i32, {rw.low(wide.use(0)), rw.low(wide.use(1))}, wide.flags & flag::disjoint);
    case Op::shl:
        if (!is_small_count(rw, wide.use(1))) return {};
        return rw.make(Op::shl, Type::i32, {rw.low(wide.use(0)), wide.use(1)});
    case Op::select: return rw.make(Op::select, Type::i32, {wide.use(0), rw.low(wide.use(1)), rw.low(wide.use(2))});
    default: return {};
    }
}

Operand compute_high_half(Rewriter& rw, const Instr& wide) {
    if (wide.type != Type::i64) return {};
    switch (wide.op) {
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
        return rw.make(wide.op, Type::i32, {rw.high(wide.use(0)), rw.high(wide.use(1))}, wide.flags & flag::disjoint);
    case Op::lshr:
    case Op::ashr:
        if (!is_small_count(rw, wide.use(1))) return {};
        return rw.make(wide.op, Type::i32, {rw.high(wide.use(0)), wide.use(1)});
    case Op::mul: {
        Known a = rw.known(wide.use(0));
        Known b = rw.known(wide.use(1));
        bool is_unsigned = a.fits_unsigned(32) && b.fits_unsigned(32);
        if (!is_unsigned && !(a.fits_signed(32) && b.fits_signed(32))) return {};
        return rw.make(is_unsigned ? Op::umul_high : Op::smul_high, Type::i32,
                       {rw.low(wide.use(0)), rw.low(wide.use(1))});
    }
    case Op::select: return rw.make(Op::select, Type::i32, {wide.use(0), rw.high(wide.use(1)), rw.high(wide.use(2))});
    default: return {};
    }
}

Operand compute_by_halves(Rewriter& rw, const Instr& wide) {
    Operand low = compute_low_half(rw, wide);
    return rw.pair(low, compute_high_half(rw, wide));
}

// By 32 or more, so that one half moves to the other.
Operand fold_long_shift(Rewriter& rw, const Instr& shift) {
    const Operand& count = shift.use(1);
    Operand rest = count.is_constant() ? Operand::constant(count.bits % 32) : count;
    if (shift.op == Op::shl)
        return rw.pair(Operand::constant(0), rw.make(Op::shl, Type::i32, {rw.low(shift.use(0)), rest}));
    return rw.extend(rw.make(shift.op, Type::i32, {rw.high(shift.use(0)), rest}), shift.op == Op::ashr);
}

Operand fold_wide_shift(Rewriter& rw, Instr& shift) {
    demand_bits(rw, shift, 1, 63);
    const Operand& source = shift.use(0);
    const Operand& count = shift.use(1);
    if (count.is_constant(0)) return source;
    if ((rw.known(count).ones & 32) != 0) return fold_long_shift(rw, shift);
    if (shift.op == Op::shl) {
        const Instr* inner = count.is_constant() ? rw.match_with_constant(source, Op::shl) : nullptr;
        if (inner == nullptr || count.bits + inner->use(1).bits >= 64) return {};
        return rw.make(Op::shl, Type::i64, {inner->use(0), Operand::constant(count.bits + inner->use(1).bits)},
                       shift.flags & inner->flags);
    }
    Known known = rw.known(source);
    bool is_signed = shift.op == Op::ashr && !known.is_non_negative();
    if (!is_small_count(rw, count) || !(is_signed ? known.fits_signed(32) : known.fits_unsigned(32))) return {};
    return rw.extend(rw.make(is_signed ? Op::ashr : Op::lshr, Type::i32, {rw.low(source), count}), is_signed);
}

} // namespace

Operand fold_wide(Rewriter& rw, Instr& instr) {
    if (rw.known(instr.def()).fits_unsigned(32)) {
        if (Operand low = compute_low_half(rw, instr); !low.is_none()) return rw.extend(low, false);
    }
    switch (instr.op) {
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: {
        // As an addition, it may still be the offset of an address.
        if (instr.has(flag::disjoint) && instr.use(1).is_constant() && !has_halves(rw, instr.use(0))) return {};
        return has_halves(rw, instr.use(0)) || has_halves(rw, instr.use(1)) ? compute_by_halves(rw, instr) : Operand();
    }
    case Op::select:
        return has_halves(rw, instr.use(1)) && has_halves(rw, instr.use(2)) ? compute_by_halves(rw, instr) : Operand();
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return fold_wide_shift(rw, instr);
    default: return {};
    }
}

Operand fold_half(Rewriter& rw, Instr& instr) {
    instr.type = Type::i32;
    const Operand& wide = instr.use(0);
    if (wide.is_undef()) return Operand::undef();
    const Instr* def = rw.def(wide);
    if (def == nullptr) return {};
    if (def->op == Op::pair) return def->use(instr.op == Op::low ? 0 : 1);
    if (!rw.has_one_use(wide) || def->block != rw.block()) return {};
    return instr.op == Op::low ? compute_low_half(rw, *def) : compute_high_half(rw, *def);
}

Operand fold_pair(Rewriter& rw, Instr& instr) {
    instr.type = Type::i64;
    if (instr.use(0).is_undef() && instr.use(1).is_undef()) return Operand::undef(Width::b64);
    const Instr* low = rw.match(instr.use(0), Op::low);
    const Instr* high = rw.match(instr.use(1), Op::high);
    return low != nullptr && high != nullptr && low->use(0).same_source(high->use(0)) ? low->use(0) : Operand();
}

} // namespace swell

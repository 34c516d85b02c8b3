#include "opt/folds.h"

#include <algorithm>

namespace swell {
namespace {

// The outcomes of comparing two integers for which a predicate holds.
enum : uint8_t { equal = 1, greater = 2, less = 4 };

struct IntegerPredicate {
    Predicate predicate;
    uint8_t outcomes;
    bool is_signed;
};

constexpr IntegerPredicate integer_predicates[] = {
    {Predicate::eq, equal, false},    {Predicate::ne, greater | less, false},
    {Predicate::ugt, greater, false}, {Predicate::uge, greater | equal, false},
    {Predicate::ult, less, false},    {Predicate::ule, less | equal, false},
    {Predicate::sgt, greater, true},  {Predicate::sge, greater | equal, true},
    {Predicate::slt, less, true},     {Predicate::sle, less | equal, true},
};

const IntegerPredicate& describe(Predicate predicate) {
    return integer_predicates[static_cast<size_t>(predicate) - static_cast<size_t>(Predicate::eq)];
}

Predicate find_predicate(unsigned outcomes, bool is_signed) {
    const auto* row = std::ranges::find_if(integer_predicates, [&](const IntegerPredicate& candidate) {
        return candidate.outcomes == outcomes && candidate.is_signed == is_signed;
    });
    return row->predicate;
}

Predicate negated(const Instr& compare) {
    if (compare.op == Op::fcmp)
        return static_cast<Predicate>(static_cast<uint32_t>(compare.predicate()) ^
                                      static_cast<uint32_t>(Predicate::always));
    const IntegerPredicate& row = describe(compare.predicate());
    return find_predicate(row.outcomes ^ (equal | greater | less), row.is_signed);
}

Predicate mirrored(Predicate predicate) {
    const IntegerPredicate& row = describe(predicate);
    return find_predicate((row.outcomes & equal) | (row.outcomes & greater) << 1 | (row.outcomes & less) >> 1,
                          row.is_signed);
}

// Signed bounds have their sign bit flipped, so that all compare as unsigned numbers.
struct Range {
    uint64_t least, greatest;
};

Range range_of(const Known& known, bool is_signed) {
    if (!is_signed) return {known.ones, known.maybe_ones()};
    uint64_t sign = uint64_t{1} << (known.width - 1);
    if (known.is_negative() || known.is_non_negative()) return {known.ones ^ sign, known.maybe_ones() ^ sign};
    uint64_t magnitude = low_bits(known.signed_bits() - 1);
    return {sign - 1 - magnitude, sign + magnitude};
}

// A constant, or none if the known bits leave the answer open.
Operand decide(Predicate predicate, const Known& a, const Known& b) {
    const IntegerPredicate& row = describe(predicate);
    Range left = range_of(a, row.is_signed);
    Range right = range_of(b, row.is_signed);
    bool may_be_equal = ((a.ones & b.zeros) | (a.zeros & b.ones)) == 0;
    unsigned possible = (may_be_equal ? equal : 0) | (left.greatest > right.least ? greater : 0) |
                        (left.least < right.greatest ? less : 0);
    if ((possible & row.outcomes) != 0 && (possible & ~row.outcomes) != 0) return {};
    return Operand::constant((possible & row.outcomes) != 0, Width::b1);
}

Operand make_not(Rewriter& rw, const Operand& condition) {
    return rw.make(Op::bit_xor, Type::i1, {condition, Operand::constant(1, Width::b1)});
}

// The condition of which this is the negation, or null.
const Operand* negation_source(const Rewriter& rw, const Operand& condition) {
    const Instr* def = rw.match_with_constant(condition, Op::bit_xor);
    return def != nullptr && def->use(1).bits == 1 ? &def->use(0) : nullptr;
}

Operand fold_wide_compare(Rewriter& rw, const Instr& compare) {
    Known a = rw.known(compare.use(0));
    Known b = rw.known(compare.use(1));
    const IntegerPredicate& row = describe(compare.predicate());
    auto narrow = [&](Op half, Predicate predicate) {
        Operand left = rw.make(half, Type::i32, {compare.use(0)});
        return rw.make(Op::icmp, Type::i32, {left, rw.make(half, Type::i32, {compare.use(1)})}, 0,
                       payload::Compare{predicate});
    };
    if (a.fits_unsigned(32) && b.fits_unsigned(32)) return narrow(Op::low, find_predicate(row.outcomes, false));
    if (a.fits_signed(32) && b.fits_signed(32)) return narrow(Op::low, compare.predicate());
    // The low half cannot matter when the bound is the first, or the last, number with its high half.
    bool splits_below = row.outcomes == less || row.outcomes == (greater | equal);
    bool splits_above = row.outcomes == greater || row.outcomes == (less | equal);
    if (static_cast<uint32_t>(splits_below ? b.zeros : splits_above ? b.ones : 0) == UINT32_MAX)
        return narrow(Op::high, compare.predicate());
    return {};
}

// A boolean that was widened and is tested again.
Operand fold_compare_of_select(Rewriter& rw, const Instr& compare) {
    const Instr* select = rw.match(compare.use(0), Op::select);
    if (select == nullptr) return {};
    Operand if_true = decide(compare.predicate(), rw.known(select->use(1)), rw.known(compare.use(1)));
    Operand if_false = decide(compare.predicate(), rw.known(select->use(2)), rw.known(compare.use(1)));
    if (if_true.is_none() || if_false.is_none()) return {};
    return rw.make(Op::select, Type::i1, {select->use(0), if_true, if_false});
}

Operand fold_boolean_select(Rewriter& rw, const Instr& select) {
    for (unsigned side = 1; side <= 2; ++side) {
        if (!select.use(side).is_constant()) continue;
        bool is_true = select.use(side).bits != 0;
        Operand condition = is_true == (side == 1) ? select.use(0) : make_not(rw, select.use(0));
        return rw.make(is_true ? Op::bit_or : Op::bit_and, Type::i1, {condition, select.use(3 - side)});
    }
    return {};
}

} // namespace

Operand fold_compare(Rewriter& rw, Instr& instr) {
    if (instr.type != Type::i32 && instr.type != Type::i64) return {};
    if (instr.use(0).is_constant() && !instr.use(1).is_constant()) {
        std::swap(instr.use(0), instr.use(1));
        instr.payload = payload::Compare{mirrored(instr.predicate())};
    }
    if (instr.use(0).is_value() && instr.use(0).same_source(instr.use(1)))
        return Operand::constant((describe(instr.predicate()).outcomes & equal) != 0, Width::b1);
    Operand result = decide(instr.predicate(), rw.known(instr.use(0)), rw.known(instr.use(1)));
    if (result.is_none()) result = fold_compare_of_select(rw, instr);
    if (result.is_none() && instr.type == Type::i64) result = fold_wide_compare(rw, instr);
    return result;
}

Operand fold_select(Rewriter& rw, Instr& instr) {
    instr.type = integer_type(instr.def().width);
    if (const Operand* source = negation_source(rw, instr.use(0))) {
        rw.set_source(instr, 0, *source);
        std::swap(instr.use(1), instr.use(2));
    }
    const Operand& condition = instr.use(0);
    if (condition.is_constant(1) || instr.use(2).is_undef() || instr.use(1).same_source(instr.use(2)))
        return instr.use(1);
    if (!condition.is_value() || instr.use(1).is_undef()) return instr.use(2);
    for (unsigned side = 1; side <= 2; ++side) {
        const Instr* inner = rw.match(instr.use(side), Op::select);
        if (inner != nullptr && inner->use(0).same_source(condition)) rw.set_source(instr, side, inner->use(side));
    }
    if (instr.type == Type::i1) return fold_boolean_select(rw, instr);
    return instr.type == Type::i64 ? fold_wide(rw, instr) : Operand();
}

Operand fold_not(Rewriter& rw, Instr& instr) {
    const Instr* compare = rw.def(instr.use(0));
    if (compare == nullptr || (compare->op != Op::icmp && compare->op != Op::fcmp)) return {};
    if (instr.op != Op::bit_xor || !rw.has_one_use(instr.use(0)) || compare->block != rw.block()) return {};
    return rw.make(compare->op, compare->type, {compare->use(0), compare->use(1)}, compare->flags,
                   payload::Compare{negated(*compare)});
}

void fold_branch(Rewriter& rw, Instr& instr) {
    const Operand* source = negation_source(rw, instr.use(0));
    if (source == nullptr) return;
    rw.set_source(instr, 0, *source);
    BlockId* successors = rw.fn.blocks[rw.block()].thread.succs;
    std::swap(successors[0], successors[1]);
}

} // namespace swell

#include "opt/byte_sources.h"
#include "opt/folds.h"

#include <algorithm>

namespace swell {
namespace {

constexpr unsigned max_demand_steps = 4;
constexpr unsigned max_shift_depth = 4;

// `count` bits of `source` from bit `first`.
struct Field {
    Operand source;
    unsigned first = 0;
    unsigned count = 32;
};

Operand constant(uint64_t bits) {
    return Operand::constant(bits);
}

bool is_low_mask(uint64_t bits) {
    return bits != 0 && (bits & (bits + 1)) == 0;
}

// Whether the `demanded` bits of the result of this logic operation are those of its source `kept`.
bool passes_through(const Rewriter& rw, const Instr& logic, unsigned kept, uint64_t demanded) {
    Known own = rw.known(logic.use(kept));
    Known other = rw.known(logic.use(1 - kept));
    if (logic.op == Op::bit_and) return (demanded & ~other.ones & ~own.zeros) == 0;
    return (demanded & ~other.zeros & ~(logic.op == Op::bit_or ? own.ones : 0)) == 0;
}

// A source of the instruction that has the same `demanded` bits as its result, or none.
Operand bypass(const Rewriter& rw, const Instr& instr, uint32_t demanded) {
    switch (instr.op) {
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
        for (unsigned i = 0; i < 2; ++i)
            if (passes_through(rw, instr, i, demanded)) return instr.use(i);
        return {};
    case Op::uextract:
    case Op::sextract:
        return instr.use(1).bits == 0 && demanded <= low_bits(instr.use(2).bits) ? instr.use(0) : Operand();
    case Op::pack16: return demanded <= 0xffff ? instr.use(0) : Operand();
    default: return {};
    }
}

// The same bits in a source of the instruction that computes them, or a field of nothing.
Field step_back(const Rewriter& rw, const Field& field) {
    const Instr* def = rw.def(field.source);
    if (def == nullptr || def->type == Type::v2i16) return {};
    auto [source, first, count] = field;
    if (Operand same = bypass(rw, *def, low_bits(count) << first); !same.is_none()) return {same, first, count};
    if (def->op == Op::pack16 && first >= 16) return {def->use(1), first - 16, count};
    if (def->num_uses < 2 || !def->use(1).is_constant()) return {};
    auto shift = static_cast<unsigned>(def->use(1).bits % 32);
    unsigned available = 32 - shift;
    switch (def->op) {
    case Op::shl: return first >= shift ? Field{def->use(0), first - shift, count} : Field();
    case Op::uextract:
    case Op::sextract: available = def->use(2).bits; [[fallthrough]];
    case Op::lshr:
    case Op::ashr: return first + count <= available ? Field{def->use(0), first + shift, count} : Field();
    default: return {};
    }
}

Operand make_extract(Rewriter& rw, const Field& field, bool is_signed) {
    return rw.make(is_signed ? Op::sextract : Op::uextract, Type::i32,
                   {field.source, constant(field.first), constant(field.count)});
}

// An extract of the same bits from further back, or none.
Operand extract_earlier(Rewriter& rw, Field field, bool is_signed) {
    if (!is_signed)
        field.count = std::bit_width(rw.known(field.source).maybe_ones() >> field.first & low_bits(field.count));
    Field earlier = field.count > 0 ? step_back(rw, field) : Field();
    return earlier.source.is_none() ? Operand() : make_extract(rw, earlier, is_signed);
}

// Makes a narrow load extend the sign itself.
bool extend_load(Rewriter& rw, const Field& field) {
    Instr* load = rw.def(field.source);
    if (load == nullptr || (load->op != Op::load && load->op != Op::buffer_load)) return false;
    if (field.first != 0 || field.count != load->memory.bytes * 8U || !rw.has_one_use(field.source)) return false;
    if (load->memory.ordering != Ordering::none) return false;
    load->memory.flags |= access::sign_extend;
    rw.bits.update(*load);
    return true;
}

// Vectors of bytes are taken apart by lowering, and often put together again as they were.
Operand fold_reassembly(Rewriter& rw, const Instr& merge) {
    ByteShuffle shuffle = trace_bytes(rw, merge);
    ByteSource lowest = shuffle.bytes[0];
    if (!lowest.value || lowest.value == merge.def().value()) return {};
    unsigned count = 1;
    while (count < 4 && shuffle.bytes[count].value == lowest.value && shuffle.bytes[count].byte == lowest.byte + count)
        ++count;
    for (unsigned i = count; i < 4; ++i)
        if (shuffle.bytes[i].value) return {};
    return make_extract(rw, {Operand::of(lowest.value), lowest.byte * 8U, count * 8}, false);
}

// Whether the value can be computed already shifted left, with no more instructions than it takes now.
bool absorbs_shift(const Rewriter& rw, const Operand& value, unsigned count, unsigned depth) {
    const Instr* def = rw.def(value);
    if (def == nullptr || def->type != Type::i32 || def->num_uses < 2 || depth == max_shift_depth)
        return value.is_constant();
    if ((def->op == Op::lshr || def->op == Op::uextract) && def->use(1).is_constant(count))
        return depth == 0 || rw.has_one_use(value);
    if (!rw.has_one_use(value) || def->block != rw.block()) return false;
    auto absorbs = [&](unsigned source) { return absorbs_shift(rw, def->use(source), count, depth + 1); };
    switch (def->op) {
    case Op::shl: return def->use(1).is_constant() && def->use(1).bits + count < 32;
    case Op::bit_and: {
        const Instr* shift = rw.match_with_constant(def->use(0), Op::lshr);
        return def->use(1).is_constant() && ((shift != nullptr && rw.has_one_use(def->use(0))) || absorbs(0));
    }
    case Op::bit_or:
    case Op::bit_xor: return absorbs(0) && absorbs(1);
    case Op::select: return def->use(1).is_constant() && def->use(2).is_constant();
    default: return false;
    }
}

// `source` >> `right` << `left`, but for the bits that `mask` leaves out.
Operand shift_and_mask(Rewriter& rw, const Operand& source, unsigned right, unsigned left, uint64_t mask) {
    Operand moved = rw.make(right > left ? Op::lshr : Op::shl, Type::i32,
                            {source, constant(right > left ? right - left : left - right)});
    return rw.make(Op::bit_and, Type::i32, {moved, constant((mask & low_bits(32 - right)) << left)});
}

Operand push_shift_into(Rewriter& rw, const Operand& value, unsigned count) {
    const Instr& def = *rw.def(value);
    auto shifted = [&](unsigned source) { return rw.make(Op::shl, Type::i32, {def.use(source), constant(count)}); };
    if (def.op == Op::lshr || def.op == Op::uextract)
        return shift_and_mask(rw, def.use(0), count, count, low_bits(def.op == Op::lshr ? 32 : def.use(2).bits));
    if (const Instr* shift = rw.match_with_constant(def.use(0), Op::lshr); shift != nullptr && def.op == Op::bit_and)
        return shift_and_mask(rw, shift->use(0), shift->use(1).bits % 32, count, def.use(1).bits);
    if (def.op == Op::select) return rw.make(Op::select, Type::i32, {def.use(0), shifted(1), shifted(2)});
    if (def.op == Op::shl) return {};
    return rw.make(def.op, Type::i32, {shifted(0), shifted(1)}, def.flags & flag::disjoint);
}

uint64_t apply_logic(Op op, uint64_t a, uint64_t b) {
    return op == Op::bit_and ? a & b : op == Op::bit_or ? a | b : a ^ b;
}

Operand fold_logic_with_constant(Rewriter& rw, Instr& instr) {
    const Operand& mask = instr.use(1);
    if (const Instr* inner = rw.match_with_constant(instr.use(0), instr.op)) {
        Operand merged = Operand::constant(apply_logic(instr.op, mask.bits, inner->use(1).bits), mask.width);
        return rw.make(instr.op, instr.type, {inner->use(0), merged}, instr.flags & inner->flags);
    }
    if (mask.width == Width::b1) return fold_not(rw, instr);
    if (instr.op != Op::bit_and || mask.width != Width::b32) return {};
    if (is_low_mask(mask.bits)) {
        Operand earlier =
            extract_earlier(rw, {instr.use(0), 0, static_cast<unsigned>(std::bit_width(mask.bits))}, false);
        if (!earlier.is_none()) return earlier;
    }
    demand_bits(rw, instr, 0, mask.bits);
    return {};
}

} // namespace

void demand_bits(Rewriter& rw, Instr& instr, unsigned source, uint32_t demanded) {
    if (instr.use(source).width != Width::b32) return;
    for (unsigned step = 0; step < max_demand_steps; ++step) {
        const Instr* def = rw.def(instr.use(source));
        Operand earlier = def != nullptr ? bypass(rw, *def, demanded) : Operand();
        if (earlier.is_none()) return;
        rw.set_source(instr, source, earlier);
        if (!instr.has(flag::no_unsigned_wrap | flag::no_signed_wrap)) continue;
        // What is known of the result may rest on these, and an instruction without flags is trusted to need none.
        instr.flags &= ~(flag::no_unsigned_wrap | flag::no_signed_wrap);
        rw.bits.update(instr);
    }
}

Operand fold_logic(Rewriter& rw, Instr& instr) {
    const Operand& a = instr.use(0);
    const Operand& b = instr.use(1);
    if (a.same_source(b)) return instr.op == Op::bit_xor ? Operand::constant(0, a.width) : a;
    for (unsigned i = 0; i < 2; ++i)
        if (passes_through(rw, instr, i, low_bits(bit_count(a.width)))) return instr.use(i);
    if (instr.op != Op::bit_and && (a.is_undef() || b.is_undef())) return a.is_undef() ? b : a;
    if (b.is_constant()) return fold_logic_with_constant(rw, instr);
    bool merges =
        instr.op == Op::bit_or && a.width == Width::b32 && (rw.known(a).maybe_ones() & rw.known(b).maybe_ones()) == 0;
    if (!merges) return {};
    instr.flags |= flag::disjoint;
    return fold_reassembly(rw, instr);
}

Operand fold_shift(Rewriter& rw, Instr& instr) {
    const Operand& source = instr.use(0);
    if (source.is_undef()) return constant(0);
    if (instr.op == Op::ashr && rw.known(source).is_non_negative())
        return rw.make(Op::lshr, Type::i32, {source, instr.use(1)});
    if (instr.op == Op::ashr && rw.known(source).fits_signed(1)) return source;
    if (!instr.use(1).is_constant()) {
        demand_bits(rw, instr, 1, 31);
        return {};
    }
    auto count = static_cast<unsigned>(instr.use(1).bits % 32);
    if (count == 0) return source;
    if (instr.op == Op::ashr && count == 31) return {}; // sign extension is recognised by this very form
    if (instr.op != Op::shl) return extract_earlier(rw, {source, count, 32 - count}, instr.op == Op::ashr);

    demand_bits(rw, instr, 0, low_bits(32 - count));
    if (const Instr* inner = rw.match_with_constant(source, Op::shl); inner && count + inner->use(1).bits < 32)
        return rw.make(Op::shl, Type::i32, {inner->use(0), constant(count + inner->use(1).bits)},
                       instr.flags & inner->flags);
    return source.is_value() && absorbs_shift(rw, source, count, 0) ? push_shift_into(rw, source, count) : Operand();
}

Operand fold_extract(Rewriter& rw, Instr& instr) {
    Field field{instr.use(0), static_cast<unsigned>(instr.use(1).bits), static_cast<unsigned>(instr.use(2).bits)};
    unsigned end = field.first + field.count;
    if (field.count == 0 || end > 32) return {};
    if (field.source.is_undef()) return constant(0);
    Known known = rw.known(field.source);
    bool is_signed = instr.op == Op::sextract;
    if (is_signed ? known.fits_signed(end) : known.fits_unsigned(end))
        return rw.make(is_signed ? Op::ashr : Op::lshr, Type::i32, {field.source, instr.use(1)});
    if (is_signed && (known.zeros >> (end - 1) & 1) != 0) return make_extract(rw, field, false);
    if (is_signed && extend_load(rw, field)) return field.source;
    if (!is_signed && field.first == 0)
        return rw.make(Op::bit_and, Type::i32, {field.source, constant(low_bits(field.count))});
    return extract_earlier(rw, field, is_signed);
}

Operand fold_funnel_shift(Rewriter& rw, Instr& instr) {
    demand_bits(rw, instr, 2, 31);
    if (instr.use(0).is_constant(0)) return rw.make(Op::lshr, Type::i32, {instr.use(1), instr.use(2)});
    if (!instr.use(2).is_constant()) return {};
    uint64_t count = instr.use(2).bits % 32;
    if (count == 0) return instr.use(1);
    return instr.use(1).is_constant(0) ? rw.make(Op::shl, Type::i32, {instr.use(0), constant(32 - count)}) : Operand();
}

Operand fold_pack(Rewriter& rw, Instr& instr) {
    demand_bits(rw, instr, 0, 0xffff);
    demand_bits(rw, instr, 1, 0xffff);
    const Operand& low = instr.use(0);
    const Operand& high = instr.use(1);
    if (high.is_undef()) return low;
    if (high.is_constant(0)) return rw.make(Op::bit_and, Type::i32, {low, constant(0xffff)});
    Field origin = step_back(rw, {high, 0, 16});
    if (origin.first == 16 && (low.is_undef() || low.same_source(origin.source))) return origin.source;
    if (low.is_undef() || low.is_constant(0)) return rw.make(Op::shl, Type::i32, {high, constant(16)});
    return fold_reassembly(rw, instr);
}

} // namespace swell

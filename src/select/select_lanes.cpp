// Operations across lanes, and indexing into registers.
#include "ir/register_budget.h"
#include "select/selector.h"

#include <bit>

namespace swell {
namespace {

// Up to this many elements, choosing among them takes no more instructions than indexing the registers.
constexpr unsigned max_chosen_elements = 3;
constexpr unsigned max_chosen_scalars = 8;

// Indexing needs all the elements side by side, which a small budget may not allow.
bool is_worth_indexing(const Selector& s, const Operand& elements) {
    return elements.size > max_chosen_elements && 3U * elements.size <= register_budget(s.fn).vgprs;
}

Operand select_ballot(Selector& s, const Instr& instr) {
    Operand lanes = instr.use(0).is_constant(1) ? s.op(mask_op::move, Bank::scalar, {s.fn.exec()})
                                                : active_mask_of(s, instr.use(0), Bank::scalar);
    if (instr.def().width == Width::b32) return lanes.part(0);
    return lanes.size == 2 ? lanes : s.join(lanes, imm(0));
}

Operand select_inverse_ballot(Selector& s, const Instr& instr) {
    Operand bits = s.get(instr.use(0));
    if (bits.size != s.target.mask_dwords()) bits = bits.size == 2 ? bits.part(0) : s.join(bits, imm(0));
    return s.copy(Bank::mask, bits.is_constant() ? bits : s.to_scalar(bits));
}

Operand select_leave_loop(Selector& s, const Instr& instr) {
    if (instr.def().width == Width::b1) {
        Operand source = s.to_scalar(mask_of(s, instr.use(0)), Bank::mask);
        Operand result = s.fn.new_mask();
        s.emit(Op::leave_loop_mask, {result}, {source});
        return result;
    }
    Operand source = s.get(instr.use(0));
    return source.is_constant() ? source : s.to_vector(source);
}

// mark_modes takes these a dword at a time.
Operand select_mode_change(Selector& s, const Instr& instr) {
    SWELL_CHECK(instr.def().width != Width::b1);
    Operand active = s.get(instr.use(0));
    bool is_scalar = instr.op == Op::strict_wwm && active.is_value() && s.is_scalar(active);
    Operand results[max_tuple_dwords];
    for (unsigned i = 0; i < active.size; ++i) {
        Operand sources[2];
        for (unsigned j = 0; j < instr.num_uses; ++j) {
            sources[j] = s.get(instr.use(j)).part(i);
            if (j == 0 && !is_scalar && !s.is_vector(sources[j])) sources[j] = s.copy(Bank::vector, sources[j]);
        }
        results[i] = s.fn.new_value(is_scalar ? Bank::scalar : Bank::vector);
        s.append(s.fn.recreate(instr, {&results[i], 1}, {sources, instr.num_uses}));
    }
    return s.join({results, active.size});
}

Operand select_liveness(Selector& s, const Instr& instr) {
    Operand source = instr.num_uses > 0 ? mask_of(s, instr.use(0)) : Operand();
    Operand result = s.fn.new_mask().with(constraint::early_clobber);
    s.append(s.fn.recreate(instr, {&result, 1}, {&source, instr.num_uses}));
    return Operand::of(result.value(), Width::b32, result.size);
}

// An index out of range may give any value, but must not touch other registers.
Operand clamped_index(Selector& s, const Operand& index, unsigned count) {
    Operand scalar = s.to_scalar(s.get(index));
    return s.known(index).maybe_ones() < count ? scalar : emit_int32(s, Op::umin, scalar, imm(count - 1));
}

Operand emit_equals(Selector& s, const Operand& index, unsigned position) {
    if (!s.is_scalar(index)) return s.op(Op::v_cmp_eq_u32, {imm(position), index});
    unsigned dwords = s.target.mask_dwords();
    return emit_scalar_select(s, Bank::mask, {Op::s_cmp_eq_u32, index, imm(position)}, imm(UINT64_MAX, dwords),
                              imm(0, dwords));
}

Operand choose_by_tests(Selector& s, const Operand& elements, const Operand& index) {
    Operand result = elements.part(0);
    for (unsigned i = 1; i < elements.size; ++i) {
        Operand element = elements.part(i);
        if (!element.is_undef() && !element.same_source(result))
            result = emit_scalar_select(s, Bank::scalar, {Op::s_cmp_eq_u32, index, imm(i)}, element, result);
    }
    return result;
}

// Halves the candidates with each bit of the index.
Operand choose_by_bits(Selector& s, const Operand& elements, const Operand& index) {
    Operand candidates[max_tuple_dwords];
    for (unsigned i = 0; i < elements.size; ++i) candidates[i] = elements.part(i);
    for (unsigned count = elements.size, bit = 1; count > 1; count = divide_up(count, 2), bit *= 2) {
        Operand is_even = emit_equals(s, emit_int32(s, Op::bit_and, index, imm(bit)), 0);
        for (unsigned i = 0; i < count; i += 2) {
            bool has_choice = i + 1 < count && !candidates[i].same_source(candidates[i + 1]);
            candidates[i / 2] =
                has_choice ? s.op(Op::v_cndmask_b32, {candidates[i + 1], candidates[i], is_even}) : candidates[i];
        }
    }
    return candidates[0];
}

} // namespace

Operand select_lane_operation(Selector& s, const Instr& instr) {
    switch (instr.op) {
    case Op::ballot: return select_ballot(s, instr);
    case Op::inverse_ballot: return select_inverse_ballot(s, instr);
    case Op::live_lanes:
    case Op::leave_quads:
    case Op::discard: return select_liveness(s, instr);
    case Op::leave_loop: return select_leave_loop(s, instr);
    case Op::read_first_lane: {
        Operand source = s.get(instr.use(0));
        return s.is_scalar(source) ? source : s.to_scalar(source);
    }
    default: return select_mode_change(s, instr);
    }
}

Operand select_dynamic_extract(Selector& s, const Instr& instr) {
    Operand elements = s.get(instr.use(0));
    Operand index = s.get(instr.use(1));
    if (!index.is_value() || elements.is_undef()) return elements.part(index.bits % elements.size);
    if (s.is_scalar(elements, index) && elements.size <= max_chosen_scalars) return choose_by_tests(s, elements, index);
    if (s.is_divergent(instr.use(1)) || !is_worth_indexing(s, elements)) return choose_by_bits(s, elements, index);
    Operand result = s.fn.new_value(Bank::vector);
    s.emit(Op::indexed_read, {result}, {s.to_vector(elements), clamped_index(s, instr.use(1), elements.size)});
    return result;
}

Operand select_dynamic_insert(Selector& s, const Instr& instr) {
    Operand elements = s.get(instr.use(0));
    Operand index = s.get(instr.use(1));
    Operand element = s.get(instr.use(2));
    if (index.is_value() && !s.is_divergent(instr.use(1)) && is_worth_indexing(s, elements)) {
        Operand result = s.fn.new_value(Bank::vector, elements.size);
        s.emit(Op::indexed_write, {result},
               {s.to_vector(elements).with(constraint::tied), clamped_index(s, instr.use(1), elements.size),
                s.to_vector(element)});
        return result;
    }
    Operand results[max_tuple_dwords];
    for (unsigned i = 0; i < elements.size; ++i) {
        if (!index.is_value())
            results[i] = index.is_constant(i) ? element : elements.part(i);
        else
            results[i] = s.op(Op::v_cndmask_b32, {elements.part(i), element, emit_equals(s, index, i)});
    }
    return s.join({results, elements.size});
}

} // namespace swell

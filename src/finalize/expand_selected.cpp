#include "finalize/expand_selected.h"

namespace swell {
namespace {

// The operands that s_set_gpr_idx_on applies its index to.
constexpr uint32_t index_first_source = 1U << 0;
constexpr uint32_t index_result = 1U << 3;

const Operand m0 = Operand::physical(reg::m0);

void expand_select(const Builder& builder, const Instr& instr) {
    builder.emit(instr.get<payload::ScalarTest>().op, {}, {instr.use(0), instr.use(1)});
    builder.emit(instr.def().size == 1 ? Op::s_cselect_b32 : Op::s_cselect_b64, {instr.def()},
                 {instr.use(2), instr.use(3)});
}

void expand_carry_chain(const Builder& builder, const Instr& instr, Op first, Op second) {
    Operand low = instr.def().part(0);
    bool overwrites_source = low.same_source(instr.use(2)) || low.same_source(instr.use(3));
    builder.emit(first, {overwrites_source ? m0 : low}, {instr.use(0), instr.use(1)});
    builder.emit(second, {instr.def().part(1)}, {instr.use(2), instr.use(3)});
    if (overwrites_source) builder.emit(Op::s_mov_b32, {low}, {m0});
}

// The move names only the first register of those that it may touch. Waits and hazards concern them all, so it
// has them all as a trailing source, and a write has them all as a second result.
void expand_indexed(const Builder& builder, const Instr& instr) {
    bool writes = instr.op == Op::indexed_write;
    Operand elements = Operand::physical(instr.use(0).reg, instr.use(0).size);
    Operand result = instr.def().part(0);
    Operand source = writes ? instr.use(2) : elements.part(0);
    auto move = [&](Op op) {
        Operand defs[] = {result, elements};
        Operand uses[] = {source, elements.with(constraint::tied), m0};
        builder.emit(op, std::span(defs, writes ? 2 : 1), uses);
    };
    if (has_op(builder.fn.target, Op::v_movrels_b32)) {
        builder.emit(Op::s_mov_b32, {m0}, {instr.use(1)});
        move(writes ? Op::v_movreld_b32 : Op::v_movrels_b32);
        return;
    }
    builder.emit(Op::s_set_gpr_idx_on, {m0},
                 {instr.use(1), Operand::immediate(writes ? index_result : index_first_source)});
    move(Op::v_mov_b32);
    builder.emit(Op::s_set_gpr_idx_off, {}, {});
}

// The answer reaches SCC as a scalar load's would. A wave that is alone in its workgroup gets none.
void expand_first_signal(const Builder& builder, const Instr& instr) {
    const Operand zero = Operand::immediate(0);
    builder.emit(Op::s_cmp_eq_u32, {}, {zero, zero});
    builder.emit(Op::s_barrier_signal_isfirst, {}, {instr.use(0)});
    builder.emit(Op::s_wait_kmcnt, {}, {});
    builder.emit(Op::s_cselect_b32, {instr.def()}, {Operand::immediate(1), zero});
}

} // namespace

bool expand_selected_pseudo(const Builder& builder, Instr& instr) {
    switch (instr.op) {
    case Op::scalar_select: expand_select(builder, instr); return true;
    case Op::scalar_add64: expand_carry_chain(builder, instr, Op::s_add_u32, Op::s_addc_u32); return true;
    case Op::scalar_sub64: expand_carry_chain(builder, instr, Op::s_sub_u32, Op::s_subb_u32); return true;
    case Op::signal_barrier_first: expand_first_signal(builder, instr); return true;
    case Op::indexed_read:
    case Op::indexed_write: expand_indexed(builder, instr); return true;
    default: return false;
    }
}

} // namespace swell

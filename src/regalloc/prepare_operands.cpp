#include "ir/builder.h"
#include "regalloc/preparation.h"

#include <algorithm>

namespace swell {
namespace {

bool is_special(Reg r) {
    return r != reg::none && r > reg::vcc_hi && r < reg::first_vgpr;
}

Bank bank_for(Reg r) {
    return is_scalar_reg(r) ? Bank::scalar : is_vgpr(r) ? Bank::vector : Bank::accum;
}

// Phis of one dword each can go their own ways: one half of a mask may be spilled.
void split_phi(const Builder& builder, const Instr& phi) {
    for (unsigned part = 0; part < phi.def().size; ++part) {
        Instr* half = builder.fn.create(phi.op, 1, phi.num_uses);
        half->def() = phi.def().part(part);
        for (unsigned i = 0; i < phi.num_uses; ++i) half->use(i) = phi.use(i).part(part);
        builder.fn.values[half->def().value()].def = builder.append(half);
    }
}

void prepare_source(const Builder& builder, Operand& use) {
    if (use.is_reg() || (!use.is_fixed() && !use.is_tuple())) return;
    if (use.is_tuple() && std::ranges::all_of(use.elements(), &Operand::is_undef)) use.kind = OperandKind::undef;
    if (!use.is_fixed() || (use.is_undef() && !is_special(use.reg))) return;
    if (!is_special(use.reg) && !use.is_constant()) return;
    Operand source = use.fixed(reg::none);
    source.constraints = source.mods = 0;
    Operand staged =
        is_special(use.reg) ? Operand::physical(use.reg, use.size) : builder.fn.new_value(bank_for(use.reg), use.size);
    if (!source.is_undef()) builder.emit(Op::copy, {staged}, {source});
    use.kind = staged.kind;
    use.bits = staged.bits;
}

void prepare_instruction(Builder& builder, Instr* instr) {
    builder.location = instr->location;
    builder.mode = instr->mode;
    for (Operand& use : instr->uses()) {
        if (use.has(constraint::tied) && is_special(instr->def(use.tied_def).reg))
            use.reg = instr->def(use.tied_def).reg;
        prepare_source(builder, use);
    }
    builder.append(instr);
    for (Operand& def : instr->defs()) {
        def.for_each_value([&](ValueId value) { builder.fn.values[value].def = instr; });
        if (!def.is_value() || !is_special(def.reg)) continue;
        Operand special = Operand::physical(def.reg, def.size);
        builder.emit(Op::copy, {Operand::of(def.value(), Width::b32, def.size)}, {special});
        def = special;
    }
}

} // namespace

void prepare_operands(Function& fn) {
    std::vector<Instr*> rewritten;
    Builder builder{fn, &rewritten};
    for (BlockId id : fn.blocks.ids()) {
        builder.block = id;
        rewritten.clear();
        rewritten.reserve(fn.blocks[id].instrs.size());
        for (Instr* instr : fn.blocks[id].instrs) {
            if (instr->is_phi() && instr->def().size > 1)
                split_phi(builder, *instr);
            else
                prepare_instruction(builder, instr);
        }
        if (rewritten.size() != fn.blocks[id].instrs.size()) fn.blocks[id].instrs = rewritten;
    }
}

} // namespace swell

#include "wave/local_accumulators.h"

#include "ir/builder.h"

namespace swell {

void keep_accumulators_to_blocks(Function& fn) {
    IdVector<ValueId, ValueId> in_agpr(fn.values.size());
    std::vector<Instr*> rewritten;
    Builder builder{fn, &rewritten};
    auto accumulator_for = [&](const Operand& member) {
        const ValueId known = member.bits < in_agpr.size() ? in_agpr[member.value()] : ValueId();
        if (known && fn.values[known].def->block == builder.block) return Operand::of(known);
        const Operand copy = fn.new_value(Bank::accum);
        builder.emit(Op::copy, {copy}, {member});
        return copy;
    };
    for (BlockId id : fn.blocks.ids()) {
        builder.block = id;
        rewritten.clear();
        for (Instr* instr : fn.blocks[id].instrs) {
            builder.location = instr->location;
            const bool is_product = instr->info().has(trait::matrix) && instr->mode == Mode::any;
            if (is_product) fn.replace_values(instr->uses().back(), accumulator_for);
            builder.append(instr);
            if (!is_product) continue;
            const Operand ordinary = instr->def(), result = fn.new_value(Bank::accum, ordinary.size);
            instr->def().bits = result.bits;
            for (unsigned i = 0; i < result.size; ++i) {
                fn.values[result.value(i)].def = instr;
                in_agpr[ordinary.value(i)] = result.value(i);
                builder.emit(Op::copy, {ordinary.part(i)}, {result.part(i)});
            }
        }
        fn.blocks[id].instrs = rewritten;
    }
}

} // namespace swell

#include "select/clean.h"

#include "ir/dead_code.h"
#include "opt/motion.h"
#include "select/passes.h"

namespace swell {
namespace {

// Whether the operand's dwords come from several instructions.
bool is_assembled(const Function& fn, const Operand& use) {
    if (!use.is_value() || use.size == 1) return use.is_tuple() && !is_splat(use);
    return fn.values[use.value()].def != fn.values[use.value(use.size - 1)].def;
}

} // namespace

UseCounts::UseCounts(const Function& function) : fn(function), table(function.values.size()) {
    for (const Block& block : fn.blocks) {
        for (const Instr* instr : block.instrs) {
            if (instr->num_defs == 0) writes_mode |= writes_float_mode(*instr);
            for (const Operand& use : instr->uses()) {
                bool is_placed =
                    is_assembled(fn, use) || use.is_fixed() || use.has(constraint::tied) || instr->is_phi();
                use.for_each_value([&](ValueId value) {
                    ++table[value].count;
                    table[value].is_placed |= is_placed;
                });
            }
        }
    }
}

Instr* UseCounts::feeder(const Instr& user, unsigned index) const {
    const Operand& source = user.use(index);
    Instr* def = fn.def_of(source);
    if (!def || def->block != user.block || def->mode != user.mode || def->num_defs != 1) return nullptr;
    const Operand& result = def->def();
    return result.same_source(source) && result.mods == 0 && result.select == SdwaSelect::dword ? def : nullptr;
}

void clean(Function& fn) {
    UseCounts uses(fn);
    // Every step moves or merges instructions, which must not cross a change of rounding or denormals.
    if (uses.has_float_mode_writes()) return;
    fuse_instructions(fn, uses);
    if (fn.target.has_sdwa) fold_sdwa(fn, uses);
    remove_dead_code(fn);
    share_results(fn, uses);
    pair_lds_accesses(fn, uses);
    share_initial_values(fn);
}

} // namespace swell

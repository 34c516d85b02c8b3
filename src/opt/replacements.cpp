#include "opt/replacements.h"

namespace swell {

void Replacements::apply(Instr& instr) {
    for (Operand& source : instr.uses()) {
        if (source.is_value() && source.size == 1) {
            if (is_replaced(source.value())) redirect(source, table[source.value()]);
        } else if (source.is_value() && stays_run(source)) {
            redirect(source, resolve(source.value()));
        } else {
            fn.replace_values(
                source, [&](const Operand& old) { return is_replaced(old.value()) ? table[old.value()] : Operand(); });
        }
    }
}

bool Replacements::stays_run(const Operand& run) const {
    const uint64_t first = resolve(run.value()).bits;
    for (unsigned i = 0; i < run.size; ++i)
        if (const Operand member = resolve(run.value(i)); !member.is_value() || member.bits != first + i) return false;
    return true;
}

void Replacements::apply_to_phis() {
    for (const Loop& loop : fn.loops)
        for (Instr* phi : fn.blocks[loop.header].phis()) apply(*phi);
}

void Replacements::apply_everywhere() {
    if (table.empty()) return;
    for (const Block& block : fn.blocks)
        for (Instr* instr : block.instrs) apply(*instr);
}

} // namespace swell

#include "opt/replacements.h"

namespace swell {

void Replacements::apply(Instr& instr) {
    instr.for_each_leaf([&](Operand& source) {
        if (!source.is_value()) return;
        if (source.size > 1)
            apply_to_run(source);
        else if (is_replaced(source.value()))
            redirect(source, table[source.value()]);
    });
}

void Replacements::apply_to_run(Operand& run) {
    bool changes = false;
    run.for_each_value([&](ValueId value) { changes |= is_replaced(value); });
    if (!changes) return;
    auto element = [&](unsigned i) { return is_replaced(run.value(i)) ? table[run.value(i)] : run.part(i); };
    bool stays_run = true;
    for (unsigned i = 0; i < run.size; ++i)
        stays_run &= element(i).is_value() && element(i).bits == element(0).bits + i;
    if (stays_run) return redirect(run, element(0));
    std::vector<Operand> elements(run.size);
    for (unsigned i = 0; i < run.size; ++i) elements[i] = element(i);
    redirect(run, fn.tuple(elements));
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

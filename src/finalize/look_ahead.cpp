#include "finalize/look_ahead.h"

namespace swell {
namespace {

bool any_in(const RegSet& set, const Operand& operand) {
    for (unsigned i = 0; operand.is_reg() && i < operand.size; ++i)
        if (set.contains(operand.reg + i)) return true;
    return false;
}

} // namespace

bool PassedInstrs::add(const Instr& instr) {
    const OpInfo& info = instr.info();
    for_each_read(fn, instr, [&](Reg first, unsigned size) { read.insert(first, size); });
    for_each_write(fn, instr, [&](Reg first, unsigned size) { written.insert(first, size); });
    reads_scc |= info.has(trait::reads_scc);
    writes_scc |= info.has(trait::writes_scc);
    return !written.contains(reg::exec) && !written.contains(reg::exec_hi);
}

bool PassedInstrs::may_be_passed_by(const Instr& instr) const {
    const OpInfo& info = instr.info();
    // An interpolation holds a wait of its own.
    if (!(info.is_salu() || info.is_valu()) || info.has(trait::matrix) || info.format == Format::vinterp) return false;
    if (info.has(trait::writes_scc) ? reads_scc || writes_scc : info.has(trait::reads_scc) && writes_scc) return false;
    for (const Operand& use : instr.uses())
        if (any_in(written, use)) return false;
    for (const Operand& def : instr.defs())
        if (any_in(written, def) || any_in(read, def) || def.reg == reg::exec || def.reg == reg::exec_hi) return false;
    return true;
}

} // namespace swell

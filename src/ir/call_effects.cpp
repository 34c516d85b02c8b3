#include "ir/call_effects.h"

#include "ir/module.h"

namespace swell {

RegSet registers_changed_by(const Function& caller, SymbolId callee) {
    const Symbol& symbol = caller.module->symbols[callee];
    const bool is_final = symbol.linkage != Linkage::weak && !symbol.is_preemptible;
    return is_final && caller.symbol && symbol.rank < caller.module->symbols[caller.symbol].rank
               ? symbol.changed_registers
               : allocatable_registers;
}

RegSet clobbers_of(const Function& fn, const Instr& instr) {
    if (instr.op == Op::inline_asm) return fn.assembly_of(instr).clobbers;
    const Instr* address = fn.def_of(instr.use(0));
    const bool is_direct = address && address->op == Op::symbol_address && address->offset == 0;
    const RegSet changed = is_direct ? registers_changed_by(fn, address->use(0).symbol()) : allocatable_registers;
    RegSet clobbers = changed - callee_saved_registers(fn.target, instr.get<payload::Call>().convention);
    clobbers.insert(reg::return_address, 2);
    // A shader has its arguments there until it lends a callee its descriptor.
    if (fn.target.has_buffer_scratch) clobbers.insert(reg::scratch_descriptor, 4);
    return clobbers;
}

RegSet registers_surviving_calls(const Function& fn) {
    RegSet surviving = allocatable_registers;
    if (!fn.frame.has_calls) return surviving;
    for (const Block& block : fn.blocks)
        for (const Instr* instr : block.instrs)
            if (instr->op == Op::call) surviving -= clobbers_of(fn, *instr);
    return surviving;
}

} // namespace swell

#pragma once

#include "ir/function.h"

#include <initializer_list>

namespace swell {

using Operands = std::initializer_list<Operand>;

// Appends instructions to a list. A pass that rewrites a block builds a new list and swaps it in.
struct Builder {
    Function& fn;
    std::vector<Instr*>* out = nullptr;
    BlockId block;
    uint32_t location = 0;
    Mode mode = Mode::any;

    // Valid until a block is added to the function.
    static Builder at_end(Function& fn, BlockId block) { return {fn, &fn.blocks[block].instrs, block}; }

    // Keeps the instruction's own location and mode.
    Instr* append(Instr* instr) const {
        instr->block = block;
        out->push_back(instr);
        return instr;
    }

    Instr* emit(Op op, std::span<const Operand> defs, std::span<const Operand> uses) const {
        return append(fn.recreate(Instr{.op = op, .mode = mode, .location = location}, defs, uses));
    }
    Instr* emit(Op op, Operands defs, Operands uses) const {
        return emit(op, std::span(defs.begin(), defs.size()), std::span(uses.begin(), uses.size()));
    }

    // An instruction with one new generic result, which is returned.
    Operand compute(Op op, Type type, Width result, Operands uses, Payload payload = {}) const {
        Operand def = fn.new_value(result);
        Instr* instr = emit(op, {def}, uses);
        instr->type = type;
        instr->payload = payload;
        return def;
    }
};

} // namespace swell

#include "finalize/physical.h"

namespace swell {

bool reads(const Function& fn, const Instr& instr, const Operand& registers) {
    bool found = false;
    for_each_read(fn, instr,
                  [&](Reg first, unsigned size) { found |= overlap(first, size, registers.reg, registers.size); });
    return found;
}

bool writes(const Function& fn, const Instr& instr, const Operand& registers) {
    bool found = false;
    for_each_write(fn, instr,
                   [&](Reg first, unsigned size) { found |= overlap(first, size, registers.reg, registers.size); });
    return found;
}

Instr* create_bare(Function& fn, Op op, int32_t immediate) {
    Instr* instr = fn.create(op, 0, 0);
    instr->offset = immediate;
    return instr;
}

void insert_all(Function& fn, Block& block, std::span<const Insertion> insertions) {
    std::vector<Instr*>& instrs = block.instrs;
    size_t unmoved = instrs.size();
    instrs.resize(instrs.size() + insertions.size());
    for (size_t left = insertions.size(); left != 0; --left) {
        const Insertion& insertion = insertions[left - 1];
        for (; unmoved > insertion.position; --unmoved) instrs[unmoved - 1 + left] = instrs[unmoved - 1];
        instrs[unmoved + left - 1] =
            insertion.whole ? insertion.whole : create_bare(fn, insertion.op, insertion.immediate);
    }
}

} // namespace swell

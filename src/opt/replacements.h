#pragma once

#include "ir/function.h"

namespace swell {

// Values that are to give way to other operands. What replaces a value must not itself be replaced later.
class Replacements {
public:
    explicit Replacements(Function& fn) : fn(fn) {}

    void set(ValueId old, const Operand& replacement) {
        if (old.index >= table.size()) table.resize(fn.values.size());
        table[old] = replacement.part(0);
    }
    // For two runs of the same length.
    void set_run(const Operand& old, const Operand& replacement) {
        for (unsigned i = 0; i < old.size; ++i) set(old.value(i), replacement.part(i));
    }
    Operand resolve(ValueId value) const { return is_replaced(value) ? table[value] : Operand::of(value); }
    bool empty() const { return table.empty(); }
    void apply(Instr& instr);
    // For a sweep in block order, which meets a loop's phis before their sources.
    void apply_to_phis();
    void apply_everywhere();

private:
    bool is_replaced(ValueId value) const { return value.index < table.size() && !table[value].is_none(); }
    bool stays_run(const Operand& run) const;

    Function& fn;
    IdVector<ValueId, Operand> table;
};

// Puts other data in a source, which keeps its modifiers and constraints.
inline void redirect(Operand& source, const Operand& data) {
    source.kind = data.kind;
    source.bits = data.bits;
}

} // namespace swell

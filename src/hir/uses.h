#pragma once

#include "hir/ref.h"

namespace swell::hir {

// How a function's own values are used, as far as one sweep tells.
class Uses {
public:
    explicit Uses(const Body& body);

    // Each takes an argument or an instruction.
    uint32_t count(Ref value) const { return table[value.id()].count; }
    // In the order of the nodes. Needs a use.
    Ref last_user(Ref value) const { return {body, table[value.id()].last_user}; }
    // Whether a phi, or an instruction of another block, uses it.
    bool leaves_block(Ref value) const { return table[value.id()].leaves_block; }
    // The uses that are not the first operand of an extractvalue, or of an extractelement with a constant index.
    uint32_t whole_count(Ref value) const { return table[value.id()].whole_count; }

private:
    struct Entry {
        uint32_t count = 0, whole_count = 0;
        NodeId last_user;
        bool leaves_block = false;
    };

    const Body& body;
    IdVector<NodeId, Entry> table;
};

// Whether the instruction takes one element from its first operand, at a place that is known.
inline bool reads_one_element(Ref user) {
    return user.is(Op::extractvalue) || (user.is(Op::extractelement) && user.operand(1).is(Op::integer));
}

} // namespace swell::hir

#include "hir/uses.h"

namespace swell::hir {

Uses::Uses(const Body& body) : body(body), table(body.nodes.size()) {
    for (NodeId id : body.nodes.ids()) {
        const Node& user = body.nodes[id];
        const bool takes_whole = !reads_one_element({body, id});
        for (Value operand : body.operands_of(user)) {
            if (!operand.is_local()) continue;
            Entry& entry = table[operand.node()];
            ++entry.count;
            entry.whole_count += takes_whole;
            entry.last_user = id;
            entry.leaves_block |= user.op == Op::phi || user.block != body.nodes[operand.node()].block;
        }
    }
}

} // namespace swell::hir

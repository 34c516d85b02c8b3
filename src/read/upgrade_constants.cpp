#include "read/upgrade_parts.h"
#include "support/error.h"

#include <string>

namespace swell::upgrades {
namespace {

bool is_removed_expression(Op op) {
    using enum Op;
    constexpr Op kept[] = {add,     sub,           bit_xor,       trunc,          ptrtoint,      ptrtoaddr,    inttoptr,
                           bitcast, addrspacecast, getelementptr, extractelement, insertelement, shufflevector};
    return is_operator(op) && std::ranges::find(kept, op) == std::end(kept);
}

bool is_needless_cast(Ref constant) {
    return constant.is(Op::bitcast) && constant.operand(0).type() == constant.type();
}

} // namespace

Constants::Constants(Module& module) {
    bool has_old = false;
    for (NodeId id : module.constants.nodes.ids()) {
        const Ref constant(module.constants, id);
        has_old |= is_removed_expression(constant.op()) || is_needless_cast(constant);
    }
    if (!has_old) return;
    // The table grows with the renewed ones.
    while (entries.size() < module.constants.nodes.size()) entries.push_back(renew(module, NodeId(entries.size())));
    renew_holders(module);
}

Constants::Entry Constants::renew(Module& module, NodeId id) const {
    const Ref constant(module.constants, id);
    if (is_needless_cast(constant)) return entries[constant.operand(0).id()];
    std::vector<Value> operands;
    bool is_removed = is_removed_expression(constant.op());
    for (Value operand : constant.operands()) {
        operands.push_back(renewed(operand));
        is_removed |= needs_instructions(operand);
    }
    if (std::ranges::equal(operands, constant.operands())) return {constant.value(), is_removed};
    return {module.constant(Node(constant.node()), operands), is_removed};
}

void Constants::renew_holders(Module& module) const {
    for (Global& global : module.globals) {
        for (Value* value : {&global.value, &global.prefix, &global.prologue, &global.personality}) {
            if (needs_instructions(*value))
                fail_unsupported("the constant expression that initialises '" + std::string(global.name) + "'");
            *value = renewed(*value);
        }
    }
    for (Metadata& node : module.metadata)
        if (Value* value = std::get_if<Value>(&node))
            *value =
                needs_instructions(*value) ? module.undefined(Ref(module.constants, *value).type()) : renewed(*value);
}

} // namespace swell::upgrades

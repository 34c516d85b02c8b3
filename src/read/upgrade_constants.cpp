// The constant expressions that LLVM 22 no longer has.

#include "read/upgrade_parts.h"
#include "support/error.h"

#include <array>
#include <string>

namespace swell::upgrades {
namespace {

bool is_removed_expression(Op op) {
    using enum Op;
    constexpr Op kept[] = {add,     sub,           bit_xor,       trunc,          ptrtoint,      ptrtoaddr,    inttoptr,
                           bitcast, addrspacecast, getelementptr, extractelement, insertelement, shufflevector};
    return is_operator(op) && std::ranges::find(kept, op) == std::end(kept);
}

} // namespace

OldConstants::OldConstants(Module& module) {
    const Graph& constants = module.constants;
    if (std::ranges::none_of(constants.nodes, is_removed_expression, &Node::op)) return;
    auto is_old = [&](Value value) { return contains(value); };
    for (const Node& node : constants.nodes)
        marks.push_back(is_removed_expression(node.op) || std::ranges::any_of(constants.operands_of(node), is_old));
    for (const Global& global : module.globals)
        if (std::ranges::any_of(std::array{global.value, global.prefix, global.prologue, global.personality}, is_old))
            fail_unsupported("the constant expression that initialises '" + std::string(global.name) + "'");
    for (Metadata& node : module.metadata)
        if (Value* value = std::get_if<Value>(&node); value && is_old(*value))
            *value = module.undefined(Ref(constants, *value).type());
}

} // namespace swell::upgrades

#include "driver/call_order.h"

#include "ir/call_effects.h"

namespace swell {

std::vector<size_t> order_callees_first(Module& module) {
    constexpr size_t taken = SIZE_MAX;
    IdVector<SymbolId, size_t> definition_of(module.symbols.size(), taken);
    for (size_t i = 0; i < module.definitions.size(); ++i) definition_of[module.definitions[i].function->symbol] = i;

    std::vector<size_t> order;
    std::vector<std::pair<size_t, size_t>> path; // a definition, and how many of its callees have been seen
    auto visit = [&](SymbolId symbol) {
        if (definition_of[symbol] != taken) path.emplace_back(definition_of[symbol], 0);
        definition_of[symbol] = taken;
    };
    for (const Definition& root : module.definitions) {
        for (visit(root.function->symbol); !path.empty();) {
            auto& [index, seen] = path.back();
            const Definition& definition = module.definitions[index];
            if (seen < definition.callees.size()) {
                visit(definition.callees[seen++]);
                continue;
            }
            module.symbols[definition.function->symbol].rank = static_cast<uint32_t>(order.size());
            order.push_back(index);
            path.pop_back();
        }
    }
    return order;
}

// Registers are used from the lowest up, so the counts say nearly as much as a list would.
void record_changed_registers(Module& module, const Definition& definition) {
    const Function& fn = *definition.function;
    if (is_entry_point(fn.convention)) return;
    RegSet changed = RegSet::range(reg::first_sgpr, fn.usage.sgprs) | RegSet::range(reg::vcc, 2) |
                     RegSet::range(reg::first_vgpr, fn.usage.vgprs) | RegSet::range(reg::first_agpr, fn.usage.agprs);
    if (definition.has_indirect_calls) changed = allocatable_registers;
    for (SymbolId callee : definition.callees) changed |= registers_changed_by(fn, callee);
    module.symbols[fn.symbol].changed_registers = changed;
}

} // namespace swell

#include "lower/module/reachability.h"

#include <algorithm>

namespace swell {

bool is_entry(const FunctionFacts& function) {
    if (!function.source) return false;
    const hir::Convention convention = function.source->convention;
    return convention >= hir::Convention::spir_kernel && convention != hir::Convention::amdgpu_gfx;
}

Reachability::Reachability(const ModuleFacts& facts, const IdVector<SymbolId, uint8_t>& is_of_interest)
    : steps(facts.functions.size()) {
    // One more function stands for the target of a pointer, which code in another module may have been given too.
    const SymbolId any_pointer = steps.add();
    for (SymbolId id : facts.functions.ids()) {
        const FunctionFacts& function = facts.functions[id];
        steps[id] = function.callees;
        if (!function.source || function.has_indirect_calls) steps[id].push_back(any_pointer);
        if (facts.module.symbols[id].is_address_taken && !is_entry(function)) steps[any_pointer].push_back(id);
    }
    for (SymbolId id : steps.ids()) stand_ins.add(id);
    states.resize(steps.size());
    last_search.resize(steps.size());
    for (SymbolId id : facts.functions.ids())
        if (is_entry(facts.functions[id]) && !is_reached(id)) visit(id, is_of_interest);
}

void Reachability::visit(SymbolId root, const IdVector<SymbolId, uint8_t>& is_of_interest) {
    std::vector<std::pair<SymbolId, size_t>> path = {{root, 0}}; // with how many callees have been seen
    while (!path.empty()) {
        auto& [function, seen] = path.back();
        states[function] = State::reached;
        if (seen < steps[function].size()) {
            if (SymbolId callee = steps[function][seen++]; !is_reached(callee)) path.emplace_back(callee, 0);
            continue;
        }
        shorten(function, function.index < is_of_interest.size() && is_of_interest[function] != 0);
        path.pop_back();
    }
}

// A callee that is still being visited stands for itself. It keeps its steps, so a search can pass through it.
void Reachability::shorten(SymbolId function, bool must_stay) {
    std::vector<SymbolId>& next = steps[function];
    for (SymbolId& callee : next) callee = stand_ins[callee];
    std::erase_if(next, [&](SymbolId callee) { return !callee || callee == function; });
    std::ranges::sort(next);
    next.erase(std::ranges::unique(next).begin(), next.end());
    if (!must_stay && next.size() <= 1) stand_ins[function] = next.empty() ? SymbolId() : next[0];
}

std::vector<SymbolId> Reachability::search(std::span<const SymbolId> first, uint64_t& work) {
    ++searches;
    std::vector<SymbolId> found;
    auto add = [&](std::span<const SymbolId> functions) {
        work += functions.size();
        for (SymbolId function : functions)
            if (std::exchange(last_search[function], searches) != searches) found.push_back(function);
    };
    add(first);
    for (size_t i = 0; i < found.size(); ++i) add(steps[found[i]]);
    std::erase(found, SymbolId(steps.size() - 1));
    return found;
}

} // namespace swell

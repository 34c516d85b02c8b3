#pragma once

#include "lower/module/module_facts.h"

#include <span>

namespace swell {

// Which functions an entry point can call. The call graph is kept only as far as it leads to functions of interest,
// and chains are cut short, so that many entry points can search it.
class Reachability {
public:
    Reachability(const ModuleFacts& facts, const IdVector<SymbolId, uint8_t>& is_of_interest);

    // Whether any entry point of the module can reach it, or is it.
    bool is_reached(SymbolId function) const { return states[function] != State::unseen; }
    // Entry points with equal lists reach the same functions of interest.
    const std::vector<SymbolId>& first_steps(SymbolId entry_point) const { return steps[entry_point]; }
    // The functions of interest that those steps lead to, among others. Adds the work to `work`.
    std::vector<SymbolId> search(std::span<const SymbolId> first, uint64_t& work);

private:
    enum class State : uint8_t { unseen, reached };

    void visit(SymbolId root, const IdVector<SymbolId, uint8_t>& is_of_interest);
    void shorten(SymbolId function, bool must_stay);

    IdVector<SymbolId, std::vector<SymbolId>> steps; // at first the callees
    IdVector<SymbolId, SymbolId> stand_ins;          // itself, a later function, or none if it leads nowhere
    IdVector<SymbolId, State> states;
    IdVector<SymbolId, uint32_t> last_search;
    uint32_t searches = 0;
};

bool is_entry(const FunctionFacts& function);

} // namespace swell

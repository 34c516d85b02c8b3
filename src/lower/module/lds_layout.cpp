// Every LDS variable gets a constant address. One that a callable function names has the same address in all the
// entry points that can reach it, so no table is needed at run time. The others are placed for each entry point.

#include "lower/module/reachability.h"
#include "support/bits.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>

namespace swell {
namespace {

constexpr uint64_t most_search_steps = 1 << 24;

struct Variable {
    const hir::Global* source;
    std::optional<uint64_t> fixed_address;
    size_t position; // in the module
    uint64_t size_bytes, align_bytes;
    std::vector<SymbolId> users;  // the functions that name it
    bool is_shared = false;       // its address is fixed, or a function that is called names it
    std::vector<uint32_t> groups; // that reach it, if it is shared

    bool is_dynamic() const { return size_bytes == 0 && !fixed_address; }
};

// Entry points that reach the same shared variables, which are placed for them all at once.
struct Group {
    std::vector<SymbolId> entry_points;
    uint64_t end = 0;
};

class LdsLayout {
public:
    explicit LdsLayout(ModuleFacts& module_facts) : facts(module_facts), ends(facts.functions.size()) {}

    void run(bool is_linked) {
        for (hir::GlobalId id : facts.source.variables)
            if (is_space(facts.source.globals[id].space, AddressSpace::lds)) add_variable(id);
        for (SymbolId function : facts.functions.ids())
            if (is_entry(facts.functions[function]))
                ends[function] = numeric_attribute(facts.functions[function].source, "amdgpu-lds-size", 0);
        if (!variables.empty()) place_all(is_linked);
        for (SymbolId function : facts.functions.ids()) record_size(function);
    }

private:
    void add_variable(hir::GlobalId id) {
        const hir::Global& global = facts.source.globals[id];
        if (!global.type->is_sized) return;
        // Sizes that are past every limit must still add up without wrapping.
        Variable variable{&global, absolute_address(facts.source, global), variables.size(),
                          std::min<uint64_t>(global.type->size_bytes, UINT32_MAX),
                          global.align_bytes != 0 ? global.align_bytes : global.type->align_bytes()};
        for (hir::GlobalId user : facts.references[id].users)
            variable.users.push_back(facts.symbol_of(facts.source.globals[user]));
        variables.push_back(variable);
    }

    void place_all(bool is_linked) {
        IdVector<SymbolId, uint8_t> names_lds(facts.functions.size());
        for (const Variable& variable : variables)
            for (SymbolId user : variable.users) names_lds[user] = 1;
        Reachability reachability(facts, names_lds);
        for (SymbolId id : facts.functions.ids()) facts.functions[id].is_reached = reachability.is_reached(id);
        refuse_unreserved(is_linked);
        for (Variable& variable : variables) {
            std::erase_if(variable.users, [&](SymbolId user) { return !reachability.is_reached(user); });
            variable.is_shared = variable.fixed_address || llvm::any_of(variable.users, [&](SymbolId id) {
                                     return !is_entry(facts.functions[id]);
                                 });
        }
        // Falling alignment leaves the fewest gaps.
        std::ranges::sort(variables, {}, [](const Variable& variable) {
            return std::tuple(!variable.fixed_address, ~variable.align_bytes, variable.position);
        });
        form_groups(reachability);
        for (const Variable& variable : variables)
            if (variable.is_shared && !variable.is_dynamic()) place_shared(variable);
        for (const Group& group : groups)
            for (SymbolId function : group.entry_points) ends[function] = group.end;
        for (const Variable& variable : variables)
            if (!variable.is_shared && !variable.is_dynamic()) place_in_each(variable);
        place_dynamic();
    }

    // The functions that only another module's code can reach.
    IdVector<SymbolId, uint8_t> library_functions(bool is_linked) const {
        IdVector<SymbolId, uint8_t> found(facts.functions.size());
        std::vector<SymbolId> pending;
        for (SymbolId id : facts.functions.ids()) {
            const Symbol& symbol = facts.module.symbols[id];
            const bool is_hidden = is_linked && symbol.visibility == Visibility::hidden;
            if (symbol.is_address_taken || (symbol.linkage != Linkage::local && !is_hidden)) pending.push_back(id);
        }
        while (!pending.empty()) {
            const SymbolId id = pending.back();
            pending.pop_back();
            if (!facts.functions[id].is_reached && std::exchange(found[id], 1) == 0)
                llvm::append_range(pending, facts.functions[id].callees);
        }
        return found;
    }

    // Another module's kernel would have its own variables there. If a kernel here has the variable, the function is
    // what clang leaves of an OpenCL kernel's body once it is inlined, or the like, and it traps instead.
    void refuse_unreserved(bool is_linked) const {
        const IdVector<SymbolId, uint8_t> is_library = library_functions(is_linked);
        for (const Variable& variable : variables) {
            if (variable.fixed_address ||
                llvm::any_of(variable.users, [&](SymbolId user) { return facts.functions[user].is_reached; }))
                continue;
            for (SymbolId user : variable.users)
                if (is_library[user] != 0)
                    throw Error{Status::unsupported,
                                "swell does not support the LDS variable '" + std::string(variable.source->name) +
                                    "' in a function that no kernel of this module calls",
                                facts.module.symbols[user].name};
        }
    }

    void form_groups(Reachability& reachability) {
        IdVector<SymbolId, std::vector<size_t>> shared_in(facts.functions.size());
        for (size_t i = 0; i < variables.size(); ++i)
            for (SymbolId user : variables[i].users)
                if (variables[i].is_shared) shared_in[user].push_back(i);
        std::map<std::tuple<uint64_t, std::vector<size_t>, std::vector<SymbolId>>, uint32_t> numbers;
        uint64_t work = 0;
        for (SymbolId entry_point : facts.functions.ids()) {
            if (!is_entry(facts.functions[entry_point])) continue;
            const std::vector<SymbolId>& first_steps = reachability.first_steps(entry_point);
            auto [known, is_new] =
                numbers.try_emplace({ends[entry_point], shared_in[entry_point], first_steps}, groups.size());
            const uint32_t group = known->second;
            if (is_new) groups.push_back({.end = ends[entry_point]});
            groups[group].entry_points.push_back(entry_point);
            if (!is_new) continue;
            std::vector<SymbolId> functions = reachability.search(first_steps, work);
            functions.push_back(entry_point);
            for (SymbolId function : functions) {
                work += shared_in[function].size();
                for (size_t index : shared_in[function])
                    if (std::vector<uint32_t>& list = variables[index].groups; list.empty() || list.back() != group)
                        list.push_back(group);
            }
            if (work > most_search_steps)
                fail_unsupported("more than " + std::to_string(most_search_steps) +
                                 " steps from kernels to the LDS variables of their callees");
        }
    }

    void place_shared(const Variable& variable) {
        uint64_t end = 0;
        for (uint32_t group : variable.groups) end = std::max(end, groups[group].end);
        const uint64_t address = variable.fixed_address.value_or(align_up(end, variable.align_bytes));
        facts.shared_lds_addresses[variable.source] = address;
        for (uint32_t group : variable.groups)
            groups[group].end = std::max(groups[group].end, address + variable.size_bytes);
    }

    void place_in_each(const Variable& variable) {
        for (SymbolId function : variable.users) {
            const uint64_t address = align_up(ends[function], variable.align_bytes);
            facts.functions[function].lds_addresses[variable.source] = address;
            ends[function] = address + variable.size_bytes;
        }
    }

    // They all start where the static ones end, so entry points that share one are padded to the same size.
    void place_dynamic() {
        llvm::IntEqClasses alike(facts.functions.size());
        std::vector<uint64_t> starts(facts.functions.size()), alignments(facts.functions.size(), 1);
        auto use = [&](SymbolId function, const Variable& variable) {
            facts.functions[function].uses_dynamic_lds = true;
            alignments[function.index] = std::max(alignments[function.index], variable.align_bytes);
        };
        auto first_in = [&](uint32_t group) { return groups[group].entry_points[0]; };
        std::vector<bool> shares_dynamic(groups.size());
        for (const Variable& variable : variables) {
            if (!variable.is_dynamic()) continue;
            for (SymbolId function : variable.users)
                if (!variable.is_shared) use(function, variable);
            for (uint32_t group : variable.groups) {
                use(first_in(group), variable);
                alike.join(first_in(group).index, first_in(variable.groups[0]).index);
                shares_dynamic[group] = true;
            }
        }
        for (uint32_t group = 0; group < groups.size(); ++group) {
            for (SymbolId function : groups[group].entry_points) {
                if (!shares_dynamic[group]) break;
                facts.functions[function].uses_dynamic_lds = true;
                alike.join(function.index, first_in(group).index);
            }
        }
        alike.compress();
        std::vector<uint64_t> common_alignments(starts.size(), 1);
        for (SymbolId function : facts.functions.ids()) {
            const unsigned set = alike[function.index];
            starts[set] = std::max(starts[set], ends[function]);
            common_alignments[set] = std::max(common_alignments[set], alignments[function.index]);
        }
        for (SymbolId function : facts.functions.ids())
            ends[function] = align_up(starts[alike[function.index]], common_alignments[alike[function.index]]);
        for (const Variable& variable : variables) {
            if (!variable.is_dynamic()) continue;
            if (variable.is_shared)
                facts.shared_lds_addresses[variable.source] = ends[first_in(variable.groups[0])];
            else
                place_in_each(variable);
        }
    }

    void record_size(SymbolId function) {
        uint32_t limit = facts.module.target.lds_bytes;
        if (ends[function] > limit)
            throw Error{Status::invalid_input,
                        std::to_string(ends[function]) + " bytes of LDS exceed the limit of " + std::to_string(limit),
                        facts.module.symbols[function].name};
        facts.functions[function].lds_bytes = ends[function];
    }

    ModuleFacts& facts;
    std::vector<Variable> variables;
    std::vector<Group> groups;
    IdVector<SymbolId, uint64_t> ends;
};

} // namespace

void lay_out_lds(ModuleFacts& facts, bool is_linked) {
    LdsLayout(facts).run(is_linked);
}

} // namespace swell

// Every LDS variable gets a constant address. One that a callable function names has the same address in all the
// entry points that can reach it, so no table is needed at run time. The others are placed for each entry point.

#include "import/module_facts.h"

#include "support/bits.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Constants.h>

#include <algorithm>

namespace swell {
namespace {

struct Variable {
    const llvm::GlobalVariable* source;
    size_t position; // in the module
    uint64_t size_bytes, align_bytes;
    std::vector<SymbolId> entry_points; // that can reach it
    bool is_shared = false;             // named by a callable function
};

bool is_entry(const FunctionFacts& function) {
    llvm::CallingConv::ID convention = function.source->getCallingConv();
    return convention >= llvm::CallingConv::FirstTargetCC && convention != llvm::CallingConv::AMDGPU_Gfx;
}

class LdsLayout {
public:
    explicit LdsLayout(ModuleFacts& module_facts)
        : facts(module_facts), named_by(facts.functions.size()), ends(facts.functions.size()) {}

    void run() {
        for (const llvm::GlobalVariable& global : facts.source.globals())
            if (is_space(global.getAddressSpace(), AddressSpace::lds)) add_variable(global);
        for (SymbolId function : facts.functions.ids()) {
            if (!facts.functions[function].source || !is_entry(facts.functions[function])) continue;
            ends[function] = numeric_attribute(*facts.functions[function].source, "amdgpu-lds-size", 0);
            if (!variables.empty()) mark_reachable(function);
        }
        // Falling alignment leaves the fewest gaps.
        std::ranges::sort(variables, {}, [](const Variable& variable) {
            return std::tuple(!variable.source->isAbsoluteSymbolRef(), !variable.is_shared, ~variable.align_bytes,
                              variable.position);
        });
        std::vector<const Variable*> dynamic;
        for (const Variable& variable : variables) {
            if (variable.size_bytes == 0 && !variable.source->isAbsoluteSymbolRef())
                dynamic.push_back(&variable);
            else
                place(variable);
        }
        place_dynamic(dynamic);
        for (SymbolId function : facts.functions.ids()) record_size(function);
    }

private:
    void add_variable(const llvm::GlobalVariable& global) {
        llvm::Type* type = global.getValueType();
        if (!type->isSized()) return;
        Variable variable{&global, variables.size(), facts.layout.getTypeAllocSize(type),
                          facts.layout.getValueOrABITypeAlignment(global.getAlign(), type).value()};
        llvm::SmallVector<const llvm::User*> pending(global.users());
        llvm::DenseSet<const llvm::Value*> seen;
        while (!pending.empty()) {
            const llvm::User* user = pending.pop_back_val();
            if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user)) {
                const llvm::Function& function = *instruction->getFunction();
                if (function.isDeclarationForLinker() || !seen.insert(&function).second) continue;
                named_by[facts.symbol_of(function)].push_back(variables.size());
                variable.is_shared |= !is_entry(facts.facts_of(function));
            } else if (!llvm::isa<llvm::GlobalValue>(user) && seen.insert(user).second) {
                llvm::append_range(pending, user->users());
            }
        }
        variables.push_back(variable);
    }

    void mark_reachable(SymbolId entry_point) {
        std::vector<SymbolId> pending = {entry_point};
        llvm::DenseSet<uint32_t> seen;
        bool reaches_pointers = false;
        while (!pending.empty()) {
            SymbolId id = pending.back();
            pending.pop_back();
            if (!seen.insert(id.index).second) continue;
            for (size_t index : named_by[id]) {
                std::vector<SymbolId>& users = variables[index].entry_points;
                if (users.empty() || users.back() != entry_point) users.push_back(entry_point);
            }
            const FunctionFacts& function = facts.functions[id];
            llvm::append_range(pending, function.callees);
            if (reaches_pointers || (function.source && !function.has_indirect_calls)) continue;
            reaches_pointers = true;
            for (SymbolId other : facts.functions.ids())
                if (facts.module.symbols[other].is_address_taken && !is_entry(facts.functions[other]))
                    pending.push_back(other);
        }
    }

    uint64_t common_end(const Variable& variable) const {
        uint64_t end = 0;
        for (SymbolId function : variable.entry_points) end = std::max(end, ends[function]);
        return end;
    }

    void place(const Variable& variable) {
        std::optional<llvm::ConstantRange> fixed = variable.source->getAbsoluteSymbolRange();
        if (!fixed && !variable.is_shared) {
            for (SymbolId function : variable.entry_points) {
                uint64_t address = align_up(ends[function], variable.align_bytes);
                facts.functions[function].lds_addresses[variable.source] = address;
                ends[function] = address + variable.size_bytes;
            }
            return;
        }
        uint64_t address =
            fixed ? fixed->getLower().getLimitedValue() : align_up(common_end(variable), variable.align_bytes);
        facts.shared_lds_addresses[variable.source] = address;
        for (SymbolId function : variable.entry_points)
            ends[function] = std::max(ends[function], address + variable.size_bytes);
    }

    // They all start where the static ones end, so entry points that share one are padded to the same size.
    void place_dynamic(const std::vector<const Variable*>& dynamic) {
        for (bool grew = true; grew && !dynamic.empty();) {
            IdVector<SymbolId, uint64_t> before = ends;
            for (const Variable* variable : dynamic) {
                place(*variable);
                for (SymbolId function : variable->entry_points) facts.functions[function].uses_dynamic_lds = true;
            }
            grew = before != ends;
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
    IdVector<SymbolId, std::vector<size_t>> named_by; // indices in `variables`, until that is sorted
    IdVector<SymbolId, uint64_t> ends;
};

} // namespace

void lay_out_lds(ModuleFacts& facts) {
    LdsLayout(facts).run();
}

} // namespace swell

// Finds the parameters that every caller gives the same value in all lanes, so that they can travel in SGPRs.

#include "lower/module/module_facts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace swell {
namespace {

// These bound the work for each argument and for a chain of callers.
constexpr unsigned max_visited_values = 64, max_rounds = 6;
constexpr uint32_t lane_inputs = input::workitem_id_x | input::workitem_id_y | input::workitem_id_z;

// Whether the result is uniform if the operands are, wherever it is used.
bool keeps_uniformity(Ref instruction) {
    switch (instruction.op()) {
    case hir::Op::load: {
        // Lanes that leave a loop at different times may have read different things from memory that changes.
        const unsigned space = space_of(instruction.operand(0));
        return is_space(space, AddressSpace::constant) ||
               (is_space(space, AddressSpace::global) && instruction.get<hir::Access>().is_simple() &&
                instruction.node().block == hir::BlockId(0));
    }
    case hir::Op::call: {
        const Intrinsic intrinsic = instruction.intrinsic();
        if (hir::is_target_intrinsic(intrinsic)) return (input_of_intrinsic(intrinsic) & ~lane_inputs) != 0;
        return intrinsic != Intrinsic::none && hir::is_pure(intrinsic);
    }
    default: return hir::is_operator(instruction.op()) || is_static_alloca(instruction);
    }
}

bool is_uniform(const FunctionFacts& caller, Ref root) {
    llvm::SmallVector<Ref, 16> values = {root};
    for (size_t next = 0; next < values.size(); ++next) {
        const Ref value = values[next];
        if (value.is(hir::Op::argument)) {
            const unsigned index = value.id().index;
            if (caller.source->convention != hir::Convention::amdgpu_kernel &&
                !caller.source.parameter_attributes(index).has(Attr::inreg) && !caller.is_uniform_parameter(index))
                return false;
        } else if (!value.is_constant()) {
            if (!keeps_uniformity(value) || values.size() > max_visited_values) return false;
            for (hir::Value operand : value.operands())
                if (operand.is_local() && !llvm::is_contained(values, Ref(*value.body(), operand)))
                    values.emplace_back(*value.body(), operand);
        }
    }
    return true;
}

// Returns whether any more are found.
bool find_more(const ModuleFacts& facts, FunctionFacts& function) {
    uint64_t before = function.uniform_parameters;
    const std::vector<References::Call>& calls = facts.references[facts.id_of(*function.source)].calls;
    for (unsigned i = 0; i < std::min(function.source.argument_count(), 64U); ++i) {
        auto passes_uniform = [&](const References::Call& call) {
            const SymbolId caller = facts.symbol_of(facts.source.globals[call.caller]);
            return is_uniform(facts.functions[caller], call.instruction.operand(i));
        };
        if (!function.is_uniform_parameter(i) && llvm::all_of(calls, passes_uniform))
            function.uniform_parameters |= uint64_t{1} << i;
    }
    return function.uniform_parameters != before;
}

} // namespace

void find_uniform_parameters(ModuleFacts& facts) {
    bool found = true;
    for (unsigned round = 0; found && round < max_rounds; ++round) {
        found = false;
        for (FunctionFacts& function : facts.functions)
            if (function.has_private_convention && function.source->convention != hir::Convention::amdgpu_gfx)
                found |= find_more(facts, function);
    }
}

} // namespace swell

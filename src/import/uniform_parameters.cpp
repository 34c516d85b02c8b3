// Finds the parameters that every caller gives the same value in all lanes, so that they can travel in SGPRs.

#include "import/module_facts.h"

#include <llvm/IR/IntrinsicInst.h>

namespace swell {
namespace {

// These bound the work for each argument and for a chain of callers.
constexpr unsigned max_visited_values = 64, max_rounds = 6;
constexpr uint32_t lane_inputs = input::workitem_id_x | input::workitem_id_y | input::workitem_id_z;

// Whether the result is uniform if the operands are, wherever it is used.
bool keeps_uniformity(const llvm::Instruction& instruction) {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
        // Lanes that leave a loop at different times may have read different things from memory that changes.
        unsigned space = load->getPointerAddressSpace();
        return is_space(space, AddressSpace::constant) ||
               (is_space(space, AddressSpace::global) && load->isSimple() && load->getParent()->isEntryBlock());
    }
    if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
        if (call->getCalledFunction()->isTargetIntrinsic())
            return (input_of_intrinsic(call->getIntrinsicID()) & ~lane_inputs) != 0;
        return call->doesNotAccessMemory() && !call->isConvergent();
    }
    if (const auto* alloca = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) return alloca->isStaticAlloca();
    return !llvm::isa<llvm::PHINode, llvm::CallBase, llvm::FreezeInst>(instruction) &&
           !instruction.mayReadOrWriteMemory();
}

bool is_uniform(const ModuleFacts& facts, const llvm::Value* root) {
    llvm::SmallVector<const llvm::Value*, 16> values = {root};
    for (size_t next = 0; next < values.size(); ++next) {
        if (const auto* argument = llvm::dyn_cast<llvm::Argument>(values[next])) {
            const llvm::Function& caller = *argument->getParent();
            if (caller.getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL && !argument->hasInRegAttr() &&
                !facts.facts_of(caller).is_uniform_parameter(argument->getArgNo()))
                return false;
        } else if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(values[next])) {
            if (!keeps_uniformity(*instruction) || values.size() > max_visited_values) return false;
            for (const llvm::Value* operand : instruction->operands())
                if (!llvm::isa<llvm::Constant>(operand) && !llvm::is_contained(values, operand))
                    values.push_back(operand);
        }
    }
    return true;
}

// Returns whether any more are found.
bool find_more(const ModuleFacts& facts, FunctionFacts& function) {
    uint64_t before = function.uniform_parameters;
    for (unsigned i = 0; i < std::min<size_t>(function.source->arg_size(), 64); ++i) {
        auto passes_uniform = [&](const llvm::User* user) {
            const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
            return !call || call->getCalledFunction() != function.source ||
                   call->getFunction()->isDeclarationForLinker() || is_uniform(facts, call->getArgOperand(i));
        };
        if (!function.is_uniform_parameter(i) && llvm::all_of(function.source->users(), passes_uniform))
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
            if (function.has_private_convention && function.source->getCallingConv() != llvm::CallingConv::AMDGPU_Gfx)
                found |= find_more(facts, function);
    }
}

} // namespace swell

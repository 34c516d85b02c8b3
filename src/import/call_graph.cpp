#include "import/module_facts.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <algorithm>

namespace swell {
namespace {

struct InputName {
    uint32_t input;
    llvm::Intrinsic::ID intrinsic;
    const char* absence; // the attribute which promises that it is not needed
};

constexpr InputName input_names[] = {
    {input::dispatch_pointer, llvm::Intrinsic::amdgcn_dispatch_ptr, "amdgpu-no-dispatch-ptr"},
    {input::queue_pointer, llvm::Intrinsic::amdgcn_queue_ptr, "amdgpu-no-queue-ptr"},
    {input::kernarg_pointer, llvm::Intrinsic::amdgcn_kernarg_segment_ptr, nullptr},
    {input::dispatch_id, llvm::Intrinsic::amdgcn_dispatch_id, "amdgpu-no-dispatch-id"},
    {input::workgroup_id_x, llvm::Intrinsic::amdgcn_workgroup_id_x, "amdgpu-no-workgroup-id-x"},
    {input::workgroup_id_y, llvm::Intrinsic::amdgcn_workgroup_id_y, "amdgpu-no-workgroup-id-y"},
    {input::workgroup_id_z, llvm::Intrinsic::amdgcn_workgroup_id_z, "amdgpu-no-workgroup-id-z"},
    {input::workitem_id_x, llvm::Intrinsic::amdgcn_workitem_id_x, "amdgpu-no-workitem-id-x"},
    {input::workitem_id_y, llvm::Intrinsic::amdgcn_workitem_id_y, "amdgpu-no-workitem-id-y"},
    {input::workitem_id_z, llvm::Intrinsic::amdgcn_workitem_id_z, "amdgpu-no-workitem-id-z"},
    {input::implicit_arguments, llvm::Intrinsic::amdgcn_implicitarg_ptr, "amdgpu-no-implicitarg-ptr"},
    {input::lds_kernel_id, llvm::Intrinsic::amdgcn_lds_kernel_id, "amdgpu-no-lds-kernel-id"},
};

constexpr uint32_t passed_inputs = input::all & ~input::kernarg_pointer;

const FunctionFacts* known_callee(const ModuleFacts& facts, const llvm::CallBase& call) {
    const llvm::Function* callee = direct_callee(call);
    return callee && !callee->isDeclarationForLinker() && !callee->isInterposable() ? &facts.facts_of(*callee)
                                                                                    : nullptr;
}

void scan_function(ModuleFacts& facts, FunctionFacts& function) {
    check_function_requests(*function.source);
    for (const llvm::Argument& argument : function.source->args()) count_large_values(facts, argument);
    for (const llvm::Instruction& instruction : llvm::instructions(*function.source)) {
        ++function.instruction_count;
        count_large_values(facts, instruction);
        if (const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(&instruction))
            function.has_flat_stack_addresses |= is_space(cast->getSrcAddressSpace(), AddressSpace::scratch);
        const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        if (call) check_call_requests(*call);
        if (!call || call->isInlineAsm()) continue;
        const llvm::Function* callee = direct_callee(*call);
        if (callee && callee->isIntrinsic()) {
            function.inputs |= input_of_intrinsic(callee->getIntrinsicID());
            function.has_flat_stack_addresses |=
                callee->getIntrinsicID() == llvm::Intrinsic::amdgcn_addrspacecast_nonnull;
            continue;
        }
        if (call->isMustTailCall()) {
            // Results and arguments leave through one exit, so they may not be masks that share registers.
            function.has_required_tail_calls = true;
            function.has_private_convention = false;
            if (callee) facts.functions[facts.symbol_of(*callee)].has_private_convention = false;
        }
        function.inputs |= inputs_of_call(facts, *call);
        if (callee)
            function.callees.push_back(facts.symbol_of(*callee));
        else
            function.has_indirect_calls = true;
    }
    std::ranges::sort(function.callees);
    function.callees.erase(std::ranges::unique(function.callees).begin(), function.callees.end());
}

// A function is revisited only when it gains an input, so at most once for each.
void pass_inputs_to_callers(IdVector<SymbolId, FunctionFacts>& functions) {
    IdVector<SymbolId, std::vector<SymbolId>> callers(functions.size());
    std::vector<SymbolId> pending;
    for (SymbolId caller : functions.ids()) {
        for (SymbolId callee : functions[caller].callees) callers[callee].push_back(caller);
        pending.push_back(caller);
    }
    while (!pending.empty()) {
        SymbolId callee = pending.back();
        pending.pop_back();
        for (SymbolId caller : callers[callee]) {
            uint32_t gained = functions[callee].inputs & passed_inputs & ~functions[caller].inputs;
            functions[caller].inputs |= gained;
            if (gained != 0) pending.push_back(caller);
        }
    }
}

} // namespace

uint32_t input_of_intrinsic(llvm::Intrinsic::ID intrinsic) {
    const auto* row = std::ranges::find(input_names, intrinsic, &InputName::intrinsic);
    return row == std::end(input_names) ? 0 : row->input;
}

const llvm::Function* direct_callee(const llvm::CallBase& call) {
    if (const llvm::Function* callee = call.getCalledFunction()) return callee;
    const auto* global = llvm::dyn_cast<llvm::GlobalValue>(call.getCalledOperand());
    if (!global || (llvm::isa<llvm::GlobalAlias>(global) && global->isInterposable())) return nullptr;
    return llvm::dyn_cast<llvm::Function>(global->stripPointerCastsAndAliases());
}

uint32_t inputs_of_call(const ModuleFacts& facts, const llvm::CallBase& call) {
    if (call.getCallingConv() == llvm::CallingConv::AMDGPU_Gfx) return 0;
    if (const FunctionFacts* callee = known_callee(facts, call)) return callee->inputs & passed_inputs;
    uint32_t inputs = inputs_not_ruled_out(*call.getCaller());
    for (const InputName& name : input_names)
        if (name.absence && call.hasFnAttr(name.absence)) inputs &= ~name.input;
    return inputs;
}

uint32_t inputs_not_ruled_out(const llvm::Function& function) {
    uint32_t inputs = 0;
    for (const InputName& name : input_names)
        if (name.absence && !function.hasFnAttribute(name.absence)) inputs |= name.input;
    return inputs;
}

void scan_calls(ModuleFacts& facts) {
    for (SymbolId id : facts.functions.ids()) {
        try {
            if (facts.functions[id].source) scan_function(facts, facts.functions[id]);
        } catch (Error& error) {
            error.function = facts.module.symbols[id].name;
            throw;
        }
    }
    pass_inputs_to_callers(facts.functions);
}

} // namespace swell

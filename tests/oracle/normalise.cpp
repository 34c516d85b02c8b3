#include "normalise.h"

#include "hir/attributes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace oracle {
namespace {

using namespace llvm;

std::string describe(const DILocalScope& scope) {
    const DISubprogram& subprogram = *scope.getSubprogram();
    return (scope.getDirectory() + "/" + scope.getFilename() + " in " + subprogram.getName() + " " +
            subprogram.getLinkageName() + ":" + Twine(subprogram.getLine()))
        .str();
}

std::string describe(const DILocation* location) {
    std::string text;
    for (; location; location = location->getInlinedAt())
        text += std::to_string(location->getLine()) + ":" + std::to_string(location->getColumn()) + " " +
                describe(*location->getScope()) + "; ";
    return text;
}

MDNode* note(LLVMContext& context, const std::string& text) {
    return MDNode::get(context, MDString::get(context, text));
}

void spell_out_locations(Function& function) {
    LLVMContext& context = function.getContext();
    if (!function.isDeclaration() && function.getSubprogram())
        function.setMetadata("oracle.place", note(context, describe(*function.getSubprogram())));
    for (Instruction& instruction : instructions(function))
        if (const DILocation* location = instruction.getDebugLoc().get())
            instruction.setMetadata("oracle.place", note(context, describe(location)));
}

AttributeSet kept_attributes(LLVMContext& context, AttributeSet set) {
    AttrBuilder kept(context);
    for (Attribute attribute : set) {
        if (attribute.hasAttribute(Attribute::Memory)) {
            MemoryEffects effects = attribute.getMemoryEffects();
            const ModRefInfo other = effects.getModRef(IRMemLocation::Other);
            kept.addMemoryAttr(effects.getWithModRef(IRMemLocation::TargetMem0, other)
                                   .getWithModRef(IRMemLocation::TargetMem1, other));
        } else if (attribute.hasAttribute(Attribute::Range)) {
            if (attribute.getRange().getBitWidth() <= 64) kept.addAttribute(attribute);
        } else if (attribute.isStringAttribute() ||
                   std::ranges::count(swell::hir::attribute_table,
                                      std::string_view(Attribute::getNameFromAttrKind(attribute.getKindAsEnum())),
                                      &swell::hir::AttributeInfo::text) != 0) {
            kept.addAttribute(attribute);
        }
    }
    return AttributeSet::get(context, kept);
}

template <typename Holder>
void drop_hints(Holder& holder, size_t parameter_count) {
    LLVMContext& context = holder.getContext();
    const AttributeList list = holder.getAttributes();
    SmallVector<AttributeSet> parameters;
    for (size_t i = 0; i < parameter_count; ++i) parameters.push_back(kept_attributes(context, list.getParamAttrs(i)));
    holder.setAttributes(AttributeList::get(context, kept_attributes(context, list.getFnAttrs()),
                                            kept_attributes(context, list.getRetAttrs()), parameters));
}

void normalise(Function& function) {
    drop_hints(function, function.arg_size());
    for (BasicBlock& block : function) block.setName("");
    for (Instruction& instruction : instructions(function)) {
        instruction.setName("");
        if (auto* call = dyn_cast<CallBase>(&instruction)) drop_hints(*call, call->arg_size());
        if (auto* slot = dyn_cast<AllocaInst>(&instruction)) {
            slot->setSwiftError(false);
            slot->setUsedWithInAlloca(false);
        }
    }
}

// Both LLVM and swell add declarations as they upgrade calls, each in its own order.
void sort_intrinsics(Module& module) {
    std::vector<Function*> intrinsics;
    for (Function& function : module)
        if (function.isIntrinsic()) intrinsics.push_back(&function);
    std::ranges::sort(intrinsics, {}, [](Function* function) { return std::string_view(function->getName()); });
    for (Function* function : intrinsics) {
        if (function->use_empty())
            function->eraseFromParent();
        else
            module.getFunctionList().splice(module.end(), module.getFunctionList(), function->getIterator());
    }
}

void drop_debug_flags(Module& module) {
    constexpr StringRef debug_flags[] = {"Debug Info Version", "Dwarf Version", "DWARF64", "CodeView",
                                         "debug-info-assignment-tracking"};
    NamedMDNode* flags = module.getModuleFlagsMetadata();
    if (!flags) return;
    const SmallVector<MDNode*> all(flags->operands());
    flags->eraseFromParent();
    for (MDNode* flag : all)
        if (!is_contained(debug_flags, cast<MDString>(flag->getOperand(1))->getString())) module.addModuleFlag(flag);
}

} // namespace

std::string normal_text(Module& module) {
    for (Function& function : module) spell_out_locations(function);
    StripDebugInfo(module);
    drop_debug_flags(module);
    sort_intrinsics(module);
    for (Function& function : module) normalise(function);
    for (StructType* type : module.getIdentifiedStructTypes()) type->setName("");
    for (GlobalValue& global : module.global_values()) {
        global.setDLLStorageClass(GlobalValue::DefaultStorageClass);
        global.setThreadLocal(global.isThreadLocal());
        global.setPartition("");
        if (global.hasSanitizerMetadata()) global.removeSanitizerMetadata();
    }

    std::string printed, text;
    raw_string_ostream stream(printed);
    module.print(stream, nullptr);
    for (StringRef line : split(printed, '\n')) {
        // The order of a block's predecessors is that of its uses.
        if (!line.empty() && isDigit(line[0])) line = line.split(' ').first;
        if (line.empty() || line.starts_with(";")) continue;
        // What a constant address may be used to reach is a hint.
        for (size_t hint = 0; (hint = line.find(" inrange(")) != StringRef::npos;
             line = line.substr(hint).split(')').second)
            text += line.take_front(hint);
        text += line;
        text += '\n';
    }
    return text;
}

} // namespace oracle

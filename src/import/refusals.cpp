// Attributes, metadata and operand bundles that change what llc's code does, and that swell does not obey. Whatever
// else the importer leaves unread is a hint or a promise.

#include "import/module_facts.h"

#include <llvm/IR/GlobalVariable.h>

#include <algorithm>

namespace swell {
namespace {

using llvm::Attribute;

struct NamedAttribute {
    llvm::StringLiteral name;
    const char* harmless_value = nullptr;
};

constexpr NamedAttribute named_attributes[] = {
    // Of functions.
    {"amdgpu-dynamic-vgpr", "false"},
    {"amdgpu-dynamic-vgpr-block-size", "0"},
    {"fentry-call", "false"},
    {"function-instrument", "xray-never"},
    {"instrument-function-entry-inlined"},
    {"instrument-function-exit-inlined"},
    {"patchable-function"},
    {"patchable-function-entry", "0"},
    {"patchable-function-prefix", "0"},
    {"probe-stack"},
    {"split-stack"},
    {"xray-instruction-threshold"},
    // Of parameters.
    {"amdgpu-hidden-argument"},
    // Of calls.
    {"trap-func-name", ""},
    // Of variables.
    {"bss-section", ""},
    {"data-section", ""},
    {"relro-section", ""},
    {"rodata-section", ""},
};

constexpr Attribute::AttrKind function_attributes[] = {Attribute::Naked, Attribute::SafeStack,
                                                       Attribute::ShadowCallStack, Attribute::StackProtectReq};
constexpr Attribute::AttrKind parameter_attributes[] = {Attribute::InAlloca, Attribute::Preallocated,
                                                        Attribute::StackAlignment};

struct MetadataKind {
    unsigned kind;
    const char* name;
};
// Each asks for data that the program finds from the address of the code.
constexpr MetadataKind global_metadata[] = {{llvm::LLVMContext::MD_func_sanitize, "func_sanitize"},
                                            {llvm::LLVMContext::MD_kcfi_type, "kcfi_type"},
                                            {llvm::LLVMContext::MD_pcsections, "pcsections"}};

void check_attributes(llvm::AttributeSet attributes, std::span<const Attribute::AttrKind> refused_kinds) {
    if (!attributes.hasAttributes()) return;
    for (Attribute::AttrKind kind : refused_kinds)
        if (attributes.hasAttribute(kind))
            fail_unsupported("the attribute " + Attribute::getNameFromAttrKind(kind).str());
    for (const Attribute& attribute : attributes) {
        if (!attribute.isStringAttribute()) continue;
        const auto* row = std::ranges::find(named_attributes, attribute.getKindAsString(), &NamedAttribute::name);
        if (row != std::end(named_attributes) &&
            (!row->harmless_value || attribute.getValueAsString() != row->harmless_value))
            fail_unsupported("the attribute " + attribute.getAsString());
    }
}

void check_parameters(llvm::AttributeList attributes, size_t count) {
    for (unsigned i = 0; i < count; ++i) check_attributes(attributes.getParamAttrs(i), parameter_attributes);
}

} // namespace

void check_module_requests(const llvm::Module& source) {
    // LLVM 22 reads no flag of this form; later versions keep target settings in them.
    llvm::SmallVector<llvm::Module::ModuleFlagEntry> flags;
    source.getModuleFlagsMetadata(flags);
    for (const llvm::Module::ModuleFlagEntry& flag : flags)
        if (flag.Key->getString().starts_with("amdgpu."))
            fail_unsupported("the module flag '" + flag.Key->getString().str() + "'");
    for (const llvm::GlobalVariable& variable : source.globals()) check_attributes(variable.getAttributes(), {});
}

void check_function_requests(const llvm::Function& function) {
    check_attributes(function.getAttributes().getFnAttrs(), function_attributes);
    check_parameters(function.getAttributes(), function.arg_size());
    for (const auto& [kind, name] : global_metadata)
        if (function.hasMetadata(kind)) fail_unsupported(std::string("the metadata !") + name);
    if (function.hasGC()) fail_unsupported("garbage collection");
    // A linker would put these in .text too.
    const llvm::StringRef section = function.getSection();
    if (!section.empty() && section != ".text" && !section.starts_with(".text."))
        fail_unsupported("code in the section '" + section.str() + "'");
}

void check_call_requests(const llvm::CallBase& call) {
    const llvm::Intrinsic::ID intrinsic = call.getIntrinsicID();
    for (unsigned i = 0; i < call.getNumOperandBundles() && intrinsic != llvm::Intrinsic::assume; ++i)
        if (const llvm::OperandBundleUse bundle = call.getOperandBundleAt(i);
            bundle.getTagID() != llvm::LLVMContext::OB_convergencectrl)
            fail_unsupported("the operand bundle \"" + bundle.getTagName().str() + "\"");
    if (intrinsic == llvm::Intrinsic::trap || intrinsic == llvm::Intrinsic::ubsantrap ||
        intrinsic == llvm::Intrinsic::debugtrap)
        check_attributes(call.getAttributes().getFnAttrs(), {});
    if (intrinsic != llvm::Intrinsic::not_intrinsic) return;
    check_parameters(call.getAttributes(), call.arg_size());
    if (const llvm::Function* callee = direct_callee(call); callee && callee->hasFnAttribute("dontcall-error"))
        fail_invalid("'" + callee->getName().str() +
                     "' may not be called: " + callee->getFnAttribute("dontcall-error").getValueAsString().str());
}

} // namespace swell

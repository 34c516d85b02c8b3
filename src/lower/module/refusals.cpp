// Attributes, metadata and operand bundles that change what llc's code does, and that swell does not obey. Whatever
// else the lowerer leaves unread is a hint or a promise.

#include "lower/module/module_facts.h"

#include <algorithm>

namespace swell {
namespace {

struct NamedAttribute {
    std::string_view name;
    const char* harmless_value = nullptr;
};

constexpr NamedAttribute named_attributes[] = {
    // Of functions.
    {"amdgpu-dynamic-vgpr", "false"},
    {"amdgpu-dynamic-vgpr-block-size", "0"},
    {"amdgpu-tg-split"},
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

constexpr Attr function_attributes[] = {Attr::naked, Attr::safestack, Attr::shadowcallstack, Attr::sspreq};
constexpr Attr parameter_attributes[] = {Attr::inalloca, Attr::preallocated, Attr::alignstack};

// Each asks for data that the program finds from the address of the code.
constexpr const char* global_metadata[] = {"func_sanitize", "kcfi_type", "pcsections"};

// Later LLVMs keep target settings in module flags. The first two have become features by now, and the others at most
// permit looser bounds checks.
constexpr std::string_view known_target_flags[] = {"amdgpu.xnack", "amdgpu.sramecc", "amdgpu.buffer.oob.mode",
                                                   "amdgpu.tbuffer.oob.mode"};

bool is_unknown_target_flag(std::string_view name) {
    return name.starts_with("amdgpu.") && std::ranges::count(known_target_flags, name) == 0;
}

void check_attributes(const hir::AttributeSet& attributes, std::span<const Attr> refused_kinds) {
    for (Attr kind : refused_kinds)
        if (attributes.has(kind))
            fail_unsupported("the attribute " + std::string(hir::attribute_table[static_cast<size_t>(kind)].text));
    if (!attributes.has(Attr::text)) return;
    for (const hir::Attribute& attribute : attributes.all()) {
        const auto* row = std::ranges::find(named_attributes, attribute.key, &NamedAttribute::name);
        if (row != std::end(named_attributes) && (!row->harmless_value || attribute.value != row->harmless_value))
            fail_unsupported("the attribute \"" + std::string(attribute.key) +
                             (attribute.value.empty() ? "" : "\"=\"" + std::string(attribute.value)) + '"');
    }
}

void check_parameters(const hir::Module& source, hir::AttributeListId list) {
    for (hir::AttributeSetId set : source.attribute_lists[list].parameters)
        check_attributes(source.attribute_sets[set], parameter_attributes);
}

} // namespace

void check_module_requests(const hir::Module& source) {
    if (const hir::NamedMetadata* flags = source.find_named_metadata("llvm.module.flags"))
        for (hir::MetadataId flag : flags->operands)
            if (const auto parts = source.operands_of(flag); parts.size() == 3)
                if (const std::string_view name = source.string_of(parts[1]); is_unknown_target_flag(name))
                    fail_unsupported("the module flag '" + std::string(name) + "'");
    for (hir::GlobalId id : source.variables)
        check_attributes(source.function_attributes(source.globals[id].attributes), {});
}

void check_function_requests(FunctionRef function) {
    check_attributes(function.attributes(), function_attributes);
    check_parameters(function.module(), function->attributes);
    for (const char* kind : global_metadata)
        if (function.attachment(kind)) fail_unsupported(std::string("the metadata !") + kind);
    // A linker would put these in .text too.
    const std::string_view section = function->section;
    if (!section.empty() && section != ".text" && !section.starts_with(".text."))
        fail_unsupported("code in the section '" + std::string(section) + "'");
}

void check_call_requests(Ref call) {
    const Intrinsic intrinsic = call.intrinsic();
    for (unsigned i = call.argument_count(); i + 1 < call.operand_count() && intrinsic != Intrinsic::assume; ++i)
        if (const std::string_view tag = call.operand(i).get<hir::Bytes>(); tag != "convergencectrl")
            fail_unsupported("the operand bundle \"" + std::string(tag) + "\"");
    if (intrinsic == Intrinsic::trap || intrinsic == Intrinsic::ubsantrap || intrinsic == Intrinsic::debugtrap)
        check_attributes(call.call_attributes(), {});
    if (intrinsic != Intrinsic::none) return;
    check_parameters(call.module(), call.get<hir::Call>().attributes);
    if (const FunctionRef callee = direct_callee(call); callee && callee.attributes().has("dontcall-error"))
        fail_invalid("'" + std::string(callee->name) +
                     "' may not be called: " + std::string(callee.attributes().text("dontcall-error")));
}

} // namespace swell

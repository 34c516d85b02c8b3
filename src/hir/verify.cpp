// The rules for globals, and the order of all checks.

#include "hir/verify.h"

#include "hir/print.h"
#include "hir/verify_parts.h"
#include "support/error.h"

#include <bit>

namespace swell::hir {
namespace {

void verify_linkage(const Global& global) {
    const Linkage linkage = global.linkage;
    if (global.is_declaration())
        require(linkage == Linkage::external || linkage == Linkage::extern_weak,
                "a declaration must be external or extern_weak");
    else
        require(linkage != Linkage::extern_weak, "a definition cannot be extern_weak");
    require(global.is_variable() || (linkage != Linkage::common && linkage != Linkage::appending),
            "only a variable can have this linkage");
    require(!global.is_local() || global.visibility == Visibility::standard,
            "a local symbol must have the default visibility");
    require(!global.comdat || global.is_emitted(), "a declaration cannot be in a comdat");
    require(global.align_bytes == 0 ||
                (std::has_single_bit(global.align_bytes) && global.align_bytes <= uint64_t{1} << max_align_log2),
            "an alignment must be a power of two, up to 4 GiB");
}

void verify_special_variable(const Global& variable) {
    const std::string_view name = variable.name;
    const bool is_list_of_calls = name == "llvm.global_ctors" || name == "llvm.global_dtors";
    if (!is_list_of_calls && name != "llvm.used" && name != "llvm.compiler.used") return;
    if (!variable.value) return;
    require(variable.linkage == Linkage::appending, "this variable must have appending linkage");
    const Type& element = *variable.type->members[0];
    require(is_list_of_calls ? element.is_structure() : element.is_pointer(), "this list has the wrong elements");
}

void verify_variable(const Module& module, const Global& variable) {
    const Type& type = *variable.type;
    require(!type.is_void() && (type.kind < TypeKind::function || type.kind > TypeKind::token) && !type.is_scalable,
            "a variable cannot have this type");
    require(variable.linkage != Linkage::appending || type.is_array(), "only an array can have appending linkage");
    verify_special_variable(variable);
    if (!variable.value) return;
    const Ref value(module.constants, variable.value);
    require(value.type() == &type, "an initialiser must have its variable's type");
    require_size(type, "an initialiser must have a size");
    const bool may_be_zero = value.is_zero() || type.is_aggregate() || type.is_vector();
    require(variable.linkage != Linkage::common || (may_be_zero && !variable.is_constant && !variable.comdat),
            "a common variable must be zero, writable and in no comdat");
}

void verify_entry_parameters(const Module& module, const Global& function) {
    constexpr unsigned stack_space = 5;
    for (size_t i = 0; i < function.type->count; ++i) {
        const AttributeSet& set = module.parameter_attributes(function.attributes, i);
        require(!set.has(Attr::sret), "a kernel or a shader cannot have sret");
        if (function.convention == Convention::spir_kernel) continue;
        require(!set.has(Attr::byval) && !set.has(Attr::preallocated) && !set.has(Attr::inalloca) &&
                    !(set.has(Attr::byref) && function.type->parameters()[i]->space == stack_space),
                "a kernel or a shader cannot have arguments on the stack");
    }
}

void verify_convention(const Module& module, const Global& function) {
    const Type& signature = *function.type;
    using enum Convention;
    switch (function.convention) {
    case amdgpu_kernel:
    case spir_kernel:
    case amdgpu_cs_chain:
    case amdgpu_cs_chain_preserve:
        require(signature.result()->is_void(), "the calling convention has no result");
        [[fallthrough]];
    case amdgpu_vs:
    case amdgpu_hs:
    case amdgpu_gs:
    case amdgpu_ps:
    case amdgpu_cs: verify_entry_parameters(module, function); [[fallthrough]];
    case amdgpu_gfx_whole_wave:
    case fast:
    case cold: return require(!signature.is_variadic, "the calling convention has no variadic arguments");
    default: return;
    }
}

void verify_function(Verification& state, GlobalId id) {
    const Module& module = state.module;
    const Global& function = module.globals[id];
    const Type& signature = *function.type;
    const bool is_intrinsic = function.intrinsic != Intrinsic::none;
    require(signature.is_function(), "a function needs a function's type");
    require(!is_intrinsic || !function.body, "an intrinsic cannot be defined");
    // As in LLVM, the attributes of an intrinsic are ignored, and a wrong type matters only if it is called.
    if (function.intrinsic > Intrinsic::unknown)
        state.intrinsics[id] = match_signature(signature_of({function.intrinsic, function.intrinsic_name}), signature);
    if (is_intrinsic) return;
    for (const Type* type : signature.members)
        require(type->kind != TypeKind::metadata && type->kind != TypeKind::token,
                "only an intrinsic can take or return metadata or a token");
    verify_attributes(module, function.attributes, *signature.result(), signature.parameters(), false);
    require(signature.result()->is_void() || (!module.parameter_attributes(function.attributes, 0).has(Attr::sret) &&
                                              !module.parameter_attributes(function.attributes, 1).has(Attr::sret)),
            "a function with sret has no result");
    verify_convention(module, function);
    if (function.body) verify_denormal_modes(module.function_attributes(function.attributes));
}

// Follows aliases through the constants that they name, visiting each constant once.
class AliasVerifier {
public:
    explicit AliasVerifier(const Module& module)
        : module(module), marks(module.aliases.empty() ? 0 : module.constants.nodes.size()) {}

    void verify(const Global& alias) {
        const Ref target(module.constants, alias.value);
        require(target.type()->is_pointer(), "an alias or an ifunc must name a pointer");
        if (alias.kind == GlobalKind::ifunc) return;
        require(target.type()->space == alias.space, "an alias must be in its target's address space");
        require(target.is(Op::global) || target.is_expression(), "an alias must name a global or an expression");
        const bool reaches_declaration = follow(target.id());
        if (alias.linkage == Linkage::available_externally)
            require(target.global() && target.global()->linkage == alias.linkage,
                    "an available_externally alias must name such a global");
        else
            require(!reaches_declaration, "an alias must name a definition");
    }

private:
    struct Mark {
        bool is_entered = false, is_left = false, reaches_declaration = false;
    };

    std::span<const Value> enter(Ref constant) {
        marks[constant.id()].is_entered = true;
        const Global* global = constant.global();
        if (!global) return constant.operands();
        marks[constant.id()].reaches_declaration = !global->is_emitted();
        if (global->kind != GlobalKind::alias) return {};
        require(!global->is_interposable(), "an alias cannot name one that the linker may replace");
        return {&global->value, 1};
    }

    bool follow(NodeId root) {
        std::vector<std::pair<NodeId, std::span<const Value>>> path;
        if (!marks[root].is_entered) path.emplace_back(root, enter({module.constants, root}));
        while (!path.empty()) {
            auto& [id, rest] = path.back();
            if (rest.empty()) {
                marks[id].is_left = true;
                path.pop_back();
            } else if (const NodeId next = rest[0].node(); !marks[next].is_entered) {
                path.emplace_back(next, enter({module.constants, next}));
            } else {
                require(marks[next].is_left, "aliases cannot form a cycle");
                marks[id].reaches_declaration |= marks[next].reaches_declaration;
                rest = rest.subspan(1);
            }
        }
        return marks[root].reaches_declaration;
    }

    const Module& module;
    IdVector<NodeId, Mark> marks;
};

void verify_constants(const Module& module) {
    for (NodeId id : module.constants.nodes.ids()) {
        const Ref constant(module.constants, id);
        try {
            verify_constant(constant);
        } catch (const BrokenRule& rule) {
            fail_verification(rule, describe(constant));
        }
    }
}

void verify_global(Verification& state, AliasVerifier& aliases, GlobalId id) {
    const Module& module = state.module;
    const Global& global = module.globals[id];
    try {
        verify_linkage(global);
        for (Value value : {global.value, global.prefix, global.prologue, global.personality})
            require(!value || !is_only_callable({module.constants, value}),
                    "an intrinsic or inline assembly can only be called");
        verify_attachments(state, global);
        if (global.is_function())
            verify_function(state, id);
        else if (global.is_variable())
            verify_variable(module, global);
        else
            aliases.verify(global);
    } catch (const BrokenRule& rule) {
        const std::string address = describe(Ref(module.constants, global.address));
        fail_verification(rule,
                          describe(global.type) + " " + address.substr(std::min(address.find('@'), address.size())),
                          global.body ? &global : nullptr);
    }
}

} // namespace

void break_rule(const char* rule) {
    throw BrokenRule{rule};
}

void fail_verification(BrokenRule rule, const std::string& place, const Global* function) {
    throw Error{Status::invalid_input, "the IR is not valid: " + std::string(rule.text) + ": " + place,
                std::string(function ? function->name : "")};
}

void verify(const Module& module) {
    Verification state{module, module.triple.empty() || module.triple.starts_with("amdgcn")};
    state.intrinsics.resize(module.globals.size(), SignatureMatch());
    verify_constants(module);
    AliasVerifier aliases(module);
    for (const auto* list : {&module.variables, &module.aliases, &module.functions})
        for (GlobalId id : *list) verify_global(state, aliases, id);
    try {
        verify_module_flags(module);
    } catch (const BrokenRule& rule) {
        fail_verification(rule, "!llvm.module.flags");
    }
    for (GlobalId id : module.functions)
        if (module.globals[id].body) verify_body(state, module.globals[id]);
}

} // namespace swell::hir

// What the verifier's files share.
#pragma once

#include "hir/ref.h"
#include "hir/signatures.h"

#include <set>

namespace swell::hir {

// Thrown by the checks. Whoever knows the place catches it, and makes an Error of it.
struct BrokenRule {
    std::string_view text;
};

[[noreturn]] void break_rule(const char* rule);

inline void require(bool holds, const char* rule) {
    if (!holds) [[unlikely]]
        break_rule(rule);
}

[[noreturn]] void fail_verification(BrokenRule rule, const std::string& place, const Global* function = nullptr);

constexpr unsigned max_align_log2 = 32;

struct Verification {
    const Module& module;
    bool is_amdgcn = true;
    IdVector<GlobalId, std::optional<SignatureMatch>> intrinsics; // nothing if declared with the wrong type
    // What has passed already, and for which type, so that many uses of something long stay cheap.
    std::set<std::pair<NodeId, const Type*>> checked_constraints;
    std::set<std::pair<MetadataId, const Type*>> checked_ranges;
    std::set<MetadataId> checked_tags;
    std::vector<const Type*> argument_types; // kept for its memory
};

// ---- verify_operators.cpp
void require_size(const Type& type, const char* rule);
bool takes_float_flags(const Type& type);
void verify_flags(const Node& node);
// For instructions and constant expressions.
void verify_operator(Ref node);
// Whether it is an intrinsic or inline assembly, which have no address.
bool is_only_callable(Ref node);
void verify_constant(Ref constant);

// ---- verify_attributes.cpp
// `types` are those of the parameters, or of a call's arguments.
void verify_attributes(const Module& module, AttributeListId id, const Type& result, std::span<const Type* const> types,
                       bool is_intrinsic);
void verify_denormal_modes(const AttributeSet& attributes);

// ---- verify_calls.cpp
void verify_call(Verification& state, const Global& caller, Ref call);

// ---- verify_metadata.cpp
void verify_attachments(Verification& state, Ref instruction);
void verify_attachments(Verification& state, const Global& global);
void verify_module_flags(const Module& module);

// ---- verify_body.cpp
void verify_body(Verification& state, const Global& function);

} // namespace swell::hir

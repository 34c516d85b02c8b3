// The order of the upgrades.

#include "read/read.h"
#include "read/upgrade_parts.h"
#include "support/error.h"

namespace swell {
namespace upgrades {
namespace {

// Takes the functions that are replaced out of the module. The table is empty if there are none.
Rewriter::Replacements identify_intrinsics(Module& module) {
    Rewriter::Replacements replacements;
    std::erase_if(module.functions, [&](GlobalId id) {
        Global& function = module.globals[id];
        const IntrinsicName name = find_intrinsic(function.name);
        function.intrinsic = name.intrinsic;
        function.intrinsic_name = name.base;
        const Replacement* replacement = name.intrinsic != Intrinsic::none ? find_replacement(function) : nullptr;
        if (!replacement) return false;
        replacements.resize(module.globals.size());
        replacements[id] = replacement;
        function.intrinsic = Intrinsic::unknown; // any use that stays is malformed
        return true;
    });
    return replacements;
}

// A newer LLVM's domains have an i1 after their name, which says that all their scopes are disjoint.
class AliasScopes {
public:
    explicit AliasScopes(Module& module) : module(module) {}

    void upgrade(const Body& body) {
        for (const Attachment& attachment : body.attachments)
            if (attachment.kind == "alias.scope" || attachment.kind == "noalias") upgrade_list(attachment.node);
    }

private:
    void upgrade_list(MetadataId list) {
        is_done.resize(module.metadata.size());
        if (!list || is_done[list]) return;
        is_done[list] = true;
        for (MetadataId scope : module.operands_of(list))
            if (const auto parts = module.operands_of(scope); parts.size() >= 2) upgrade_domain(parts[1]);
    }

    void upgrade_domain(MetadataId domain) {
        const std::span<const MetadataId> parts = module.operands_of(domain);
        if ((parts.size() != 2 && parts.size() != 3) || !constant_in(module, parts[1])) return;
        std::vector<MetadataId> kept = {parts[0]};
        if (parts.size() == 3) kept.push_back(parts[2]);
        std::get<Tuple>(module.metadata[domain]).operands = module.storage.keep(kept);
    }

    Module& module;
    IdVector<MetadataId, bool> is_done;
};

} // namespace
} // namespace upgrades

void upgrade(hir::Module& module) {
    using namespace upgrades;
    upgrade_triple(module);
    upgrade_module_flags(module);
    IdVector<GlobalId, bool> has_unsafe_atomics(module.globals.size());
    for (GlobalId id : upgrade_functions(module)) has_unsafe_atomics[id] = true;
    const Rewriter::Replacements replacements = identify_intrinsics(module);
    const OldConstants old_constants(module);
    Rewriter rewriter(module, old_constants, replacements);
    AliasScopes scopes(module);
    // Rewriting adds declarations, and so moves the globals.
    for (GlobalId id : module.globals.ids()) {
        Body* body = module.globals[id].body.get();
        if (!body) continue;
        try {
            scopes.upgrade(*body);
            if (has_unsafe_atomics[id] || rewriter.is_outdated(*body)) rewriter.rewrite(*body, has_unsafe_atomics[id]);
        } catch (Error& error) {
            error.function = module.globals[id].name;
            throw;
        }
    }
}

} // namespace swell

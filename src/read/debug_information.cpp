// Debug information is advice. If it is of another version or makes no sense, the module does without, as in LLVM.
#include "read/builder.h"

namespace swell::read {
namespace {

constexpr std::string_view version_flag = "Debug Info Version";
constexpr uint64_t known_version = 3;
constexpr std::string_view debug_flags[] = {version_flag, "Dwarf Version", "DWARF64", "CodeView",
                                            "debug-info-assignment-tracking"};

bool is_scope(const Metadata& node) {
    return std::holds_alternative<Subprogram>(node) || std::holds_alternative<LexicalBlock>(node);
}

class LocationCheck {
public:
    explicit LocationCheck(const Module& module) : module(module), owners(module.metadata.size()) {}

    // Not only instructions lead to these: a loop's metadata has locations too.
    bool are_chains_whole() {
        for (MetadataId id : module.metadata.ids()) {
            if (module.metadata_as<Location>(id) && !owner_of(id)) return false;
            if (is_scope(module.metadata[id]) && !subprogram_of(id)) return false;
        }
        return true;
    }

    // Needs whole chains.
    bool is_sound(const Global& function) {
        if (function.subprogram) {
            if (!module.metadata_as<Subprogram>(function.subprogram)) return false;
            subprograms.push_back(function.subprogram);
        }
        for (NodeId id : function.body->nodes.ids()) {
            const Node& node = function.body->nodes[id];
            if (node.location) {
                if (!module.metadata_as<Location>(node.location)) return false;
                if (function.subprogram && owners[node.location] != function.subprogram) return false;
            } else if (node.op == Op::call && function.subprogram) {
                // If it were inlined, the callee's locations would lead nowhere.
                const Global* callee = Ref(*function.body, id).called_function();
                if (callee && callee->subprogram && !callee->is_interposable()) return false;
            }
        }
        return true;
    }

    bool is_subprogram_shared() {
        std::ranges::sort(subprograms);
        return std::ranges::adjacent_find(subprograms) != subprograms.end();
    }

private:
    bool is_file(MetadataId id) const { return !id || module.metadata_as<File>(id) != nullptr; }

    // These two return none for a chain that is broken. One that is longer than the module's metadata is a cycle.
    MetadataId subprogram_of(MetadataId scope) {
        MetadataId last = scope;
        for (size_t length = 0; const auto* block = module.metadata_as<LexicalBlock>(last); last = block->scope) {
            if (owners[last]) {
                last = owners[last];
                break;
            }
            if (++length > owners.size() || !is_file(block->file)) return {};
        }
        const auto* subprogram = module.metadata_as<Subprogram>(last);
        if (!subprogram || !is_file(subprogram->file)) return {};
        for (; scope != last && !owners[scope]; scope = module.metadata_as<LexicalBlock>(scope)->scope)
            owners[scope] = last;
        return last;
    }

    // The subprogram that everything was inlined into.
    MetadataId owner_of(MetadataId first) {
        MetadataId owner;
        size_t length = 0;
        for (MetadataId id = first; id;) {
            const auto* location = module.metadata_as<Location>(id);
            if (!location || ++length > owners.size()) return {};
            if (owners[id]) {
                owner = owners[id];
                break;
            }
            owner = subprogram_of(location->scope);
            if (!owner) return {};
            id = location->inlined_at;
        }
        for (; first && !owners[first]; first = module.metadata_as<Location>(first)->inlined_at) owners[first] = owner;
        return owner;
    }

    const Module& module;
    IdVector<MetadataId, MetadataId> owners; // the results so far
    std::vector<MetadataId> subprograms;
};

bool can_be_trusted(const Module& module) {
    const Ref version = constant_in(module, module.find_flag(version_flag));
    if (!version || version.integer() != known_version) return false;
    LocationCheck check(module);
    if (!check.are_chains_whole()) return false;
    for (GlobalId id : module.functions)
        if (module.globals[id].body && !check.is_sound(module.globals[id])) return false;
    return !check.is_subprogram_shared();
}

void drop_locations(Module& module) {
    for (Metadata& node : module.metadata)
        if (std::holds_alternative<Location>(node) || is_scope(node)) node = Dropped();
    for (Global& global : module.globals) {
        global.subprogram = {};
        if (!global.body) continue;
        for (Node& node : global.body->nodes) node.location = {};
    }
}

} // namespace

void settle_debug_information(Module& module) {
    if (!can_be_trusted(module)) drop_locations(module);
    for (NamedMetadata& named : module.named_metadata) {
        if (named.name != "llvm.module.flags") continue;
        std::vector<MetadataId> kept;
        for (MetadataId flag : named.operands) {
            const std::span<const MetadataId> parts = module.operands_of(flag);
            if (parts.size() != 3 || std::ranges::count(debug_flags, module.string_of(parts[1])) == 0)
                kept.push_back(flag);
        }
        named.operands = module.storage.keep(kept);
    }
    std::erase_if(module.named_metadata, [](const NamedMetadata& named) {
        return named.name.starts_with("llvm.dbg.") || (named.name == "llvm.module.flags" && named.operands.empty());
    });
}

} // namespace swell::read

// The source lines that instructions come from.

#include "lower/module/module_facts.h"

#include <llvm/ADT/DenseMap.h>

namespace swell {
namespace {

hir::MetadataId file_of(const hir::Module& source, hir::MetadataId scope) {
    if (const auto* subprogram = source.metadata_as<hir::Subprogram>(scope)) return subprogram->file;
    const auto* block = source.metadata_as<hir::LexicalBlock>(scope);
    return block ? block->file : hir::MetadataId();
}

} // namespace

void number_locations(ModuleFacts& facts) {
    const hir::Module& source = facts.source;
    Module& module = facts.module;
    llvm::DenseMap<std::pair<llvm::StringRef, llvm::StringRef>, uint32_t> files;
    llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint64_t, uint64_t>, uint32_t> known;
    facts.locations.resize(source.metadata.size());
    auto number = [&](const hir::Location& location) -> uint32_t {
        const auto* file = source.metadata_as<hir::File>(file_of(source, location.scope));
        if (!file) return 0;
        const auto [place, is_new] = known.try_emplace(
            {location.line, location.column, location.scope.index, location.inlined_at.index}, module.locations.size());
        if (!is_new) return place->second;
        const std::string_view directory = source.string_of(file->directory), name = source.string_of(file->name);
        const auto [entry, is_new_file] = files.try_emplace({directory, name}, module.files.size());
        if (is_new_file) module.files.push_back({std::string(directory), std::string(name)});
        module.locations.push_back({entry->second, location.line, location.column});
        return place->second;
    };
    for (const FunctionFacts& function : facts.functions) {
        if (!function.source) continue;
        for (const hir::Node& node : function.source.body().nodes)
            if (const auto* location = source.metadata_as<hir::Location>(node.location))
                if (facts.locations[node.location] == 0) facts.locations[node.location] = number(*location);
    }
}

} // namespace swell

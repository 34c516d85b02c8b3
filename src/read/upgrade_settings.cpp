// The triple, module flags and function attributes.

#include "read/read.h"
#include "read/upgrade_parts.h"
#include "support/error.h"
#include "support/text.h"

#include <string>

namespace swell::upgrades {
namespace {

constexpr std::string_view generic_suffix = "-generic";

// "9.42" is gfx942, and "10.3" and "11" are families.
std::string chip_of_version(std::string version) {
    if (version == "9.5") version = "9.4";
    if (version == "10") version = "10.1";
    const size_t dot = version.find('.');
    if (dot != std::string::npos && version.size() > dot + 2) return "gfx" + version.erase(dot, 1);
    std::ranges::replace(version, '.', '-');
    return "gfx" + version + std::string(generic_suffix);
}

bool is_covered_by(std::string_view chip, std::string_view named) {
    if (chip == named || !named.ends_with(generic_suffix)) return chip == named;
    std::string start(named.substr(0, named.size() - generic_suffix.size()));
    std::erase(start, '-');
    return chip.starts_with(start) || (start == "gfx94" && chip.starts_with("gfx95"));
}

// A newer LLVM sets these for the module, and LLVM 22 among each function's features.
std::string features_from_flags(const Module& module) {
    std::string features;
    for (const std::string name : {"sramecc", "xnack"})
        if (const Ref value = constant_in(module, module.find_flag("amdgpu." + name)))
            features += (value.is_zero() ? ",-" : ",+") + name;
    return features;
}

constexpr std::string_view unsafe_atomics = "amdgpu-unsafe-fp-atomics", uniform_size = "uniform-work-group-size",
                           implicit_section = "implicit-section-name";

// Older LLVMs let the list have empty items.
std::string without_empty_items(std::string_view list) {
    std::string kept;
    while (!list.empty())
        if (const std::string_view item = take_item(list, ','); !item.empty())
            kept.append(kept.empty() ? "" : ",").append(item);
    return kept;
}

class FunctionUpgrader {
public:
    explicit FunctionUpgrader(Module& module)
        : module(module), added_features(features_from_flags(module)), renewed(module.attribute_sets.size()) {}

    // Returns whether its floating-point atomics may be unsafe.
    bool upgrade(Global& function) {
        AttributeList list = module.attribute_lists[function.attributes];
        const AttributeSet old = module.attribute_sets[list.function];
        AttributeSetId& known = renewed[list.function];
        if (!known) known = renew(list.function, function);
        if (known == list.function) return false;
        list.function = known;
        function.attributes = module.attribute_lists.add(list);
        if (old.has(implicit_section)) function.section = old.text(implicit_section);
        return old.text(unsafe_atomics) == "true";
    }

private:
    bool needs_chip(std::string_view chip, const Global& function) const {
        const std::string_view named = module.default_chip;
        if (named.empty()) return false;
        if (chip.empty() || chip == "generic") return !named.ends_with(generic_suffix);
        if (is_covered_by(chip, named)) return false;
        throw Error{Status::invalid_input,
                    "the function's target-cpu, " + std::string(chip) + ", conflicts with the triple's " +
                        std::string(named),
                    std::string(function.name)};
    }

    AttributeSetId renew(AttributeSetId id, const Global& function) {
        const AttributeSet& old = module.attribute_sets[id];
        std::vector<Attribute> changed;
        if (needs_chip(old.text("target-cpu"), function))
            changed.push_back({.key = "target-cpu", .value = module.default_chip});
        if (old.has(uniform_size) && old.text(uniform_size).empty())
            changed.push_back({.key = uniform_size, .value = "true"});
        const std::string_view features = old.text("target-features");
        if (!added_features.empty() || features.starts_with(',') || features.ends_with(',') ||
            features.find(",,") != std::string_view::npos)
            changed.push_back(
                {.key = "target-features",
                 .value = module.storage.keep(without_empty_items(std::string(features) + added_features))});
        if (changed.empty() && !old.has(unsafe_atomics) && !old.has(implicit_section)) return id;
        std::vector<Attribute> attributes;
        for (const Attribute& attribute : old.all())
            if (attribute.key != unsafe_atomics && attribute.key != implicit_section) attributes.push_back(attribute);
        attributes.insert(attributes.end(), changed.begin(), changed.end());
        return module.attribute_sets.add(AttributeSet(module.storage, attributes));
    }

    Module& module;
    const std::string added_features;
    IdVector<AttributeSetId, AttributeSetId> renewed;
};

} // namespace

void upgrade_module_flags(Module& module) {
    const NamedMetadata* flags = module.find_named_metadata("llvm.module.flags");
    if (!flags) return;
    for (MetadataId flag : flags->operands) {
        const std::span<const MetadataId> parts = module.operands_of(flag);
        if (parts.size() != 3 || module.string_of(parts[1]) != "amdgpu_code_object_version") continue;
        const MetadataId name = module.metadata.add(std::string_view("amdhsa_code_object_version"));
        module.metadata[flag] = Tuple{module.storage.keep(std::vector{parts[0], name, parts[2]})};
    }
}

std::vector<GlobalId> upgrade_functions(Module& module) {
    FunctionUpgrader upgrader(module);
    std::vector<GlobalId> with_unsafe_atomics;
    for (GlobalId id : module.functions)
        if (module.globals[id].body && upgrader.upgrade(module.globals[id])) with_unsafe_atomics.push_back(id);
    return with_unsafe_atomics;
}

} // namespace swell::upgrades

void swell::upgrade_triple(hir::Module& module) {
    constexpr std::string_view new_name = "amdgpu";
    std::string_view rest = module.triple;
    const std::string_view architecture = take_item(rest, '-');
    if (!architecture.starts_with(new_name)) return;
    const std::string_view version = architecture.substr(new_name.size());
    if (version.find_first_not_of("0123456789.abcdef") != std::string_view::npos) return;
    if (!version.empty()) module.default_chip = module.storage.keep(upgrades::chip_of_version(std::string(version)));
    module.triple = module.storage.keep("amdgcn" + std::string(module.triple.substr(architecture.size())));
}

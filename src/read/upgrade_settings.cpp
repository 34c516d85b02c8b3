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

class FunctionUpgrader {
public:
    explicit FunctionUpgrader(Module& module) : module(module), features(features_from_flags(module)) {}

    // Returns whether its floating-point atomics may be unsafe.
    bool upgrade(Global& function) {
        AttributeList list = module.attribute_lists[function.attributes];
        const AttributeSet old = module.attribute_sets[list.function];
        const std::string_view chip = old.text("target-cpu"), named = module.default_chip;
        const bool has_chip = !chip.empty() && chip != "generic";
        if (has_chip && !named.empty() && !is_covered_by(chip, named))
            throw Error{Status::invalid_input,
                        "the function's target-cpu, " + std::string(chip) + ", conflicts with the triple's " +
                            std::string(named),
                        std::string(function.name)};
        const bool needs_chip = !has_chip && !named.empty() && !named.ends_with(generic_suffix);
        const bool is_uniform = old.has(uniform_size) && old.text(uniform_size).empty();
        if (!needs_chip && !is_uniform && features.empty() && !old.has(unsafe_atomics) && !old.has(implicit_section))
            return false;
        const auto [known, is_new] = renewed.try_emplace(list.function.index);
        if (is_new) known->second = renew(old, needs_chip, is_uniform);
        list.function = known->second;
        function.attributes = module.attribute_lists.add(list);
        if (old.has(implicit_section)) function.section = old.text(implicit_section);
        return old.text(unsafe_atomics) == "true";
    }

private:
    AttributeSetId renew(const AttributeSet& old, bool needs_chip, bool is_uniform) {
        std::vector<Attribute> attributes;
        for (const Attribute& attribute : old.all())
            if (attribute.key != unsafe_atomics && attribute.key != implicit_section) attributes.push_back(attribute);
        if (needs_chip) attributes.push_back({.key = "target-cpu", .value = module.default_chip});
        if (is_uniform) attributes.push_back({.key = uniform_size, .value = "true"});
        if (!features.empty()) {
            const std::string all = std::string(old.text("target-features")) + features;
            attributes.push_back(
                {.key = "target-features", .value = module.storage.keep(all.substr(all[0] == ',' ? 1 : 0))});
        }
        return module.attribute_sets.add(AttributeSet(module.storage, attributes));
    }

    Module& module;
    const std::string features;
    std::unordered_map<uint32_t, AttributeSetId> renewed; // by old set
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

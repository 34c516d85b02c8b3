#include "lower/lowering.h"

#include "lower/module/module_facts.h"
#include "target/occupancy.h"

#include <algorithm>

namespace swell {
namespace {

unsigned code_object_version(const hir::Module& source) {
    const Ref flag = hir::constant_in(source, source.find_flag("amdhsa_code_object_version"));
    const uint64_t version = limited_value(flag).value_or(600) / 100;
    if (version < 4 || version > 6) fail_unsupported("code object version " + std::to_string(version));
    return version;
}

Definition declare_definition(ModuleFacts& facts, SymbolId symbol, const Target& target) {
    const FunctionFacts& known = facts.functions[symbol];
    Definition definition{std::make_unique<Function>(), known.callees, known.has_indirect_calls};
    Function& fn = *definition.function;
    fn.name = facts.module.symbols[symbol].name;
    fn.symbol = symbol;
    fn.module = &facts.module;
    fn.target = target;
    fn.lds_bytes = known.lds_bytes;
    try {
        lower_attributes(known.source, fn);
        if (fn.convention == Convention::kernel) definition.kernel = describe_kernel(known.source, known, facts.module);
    } catch (Error& error) {
        error.function = fn.name;
        throw;
    }
    return definition;
}

bool shares_functions(const Module& module) {
    auto is_undefined = [](const Symbol& symbol) { return symbol.kind == SymbolKind::function && !symbol.is_defined; };
    return std::ranges::any_of(module.symbols, is_undefined) ||
           std::ranges::any_of(module.definitions, [&](const Definition& definition) {
               const Function& fn = *definition.function;
               return !is_entry_point(fn.convention) && module.symbols[fn.symbol].linkage != Linkage::local;
           });
}

// LLVM keeps half of the vector registers for AGPRs in any function that may use them. Code that can be linked into
// the same call chain must leave that half free, since a kernel has one boundary between the two kinds.
void leave_room_for_agprs(Module& module) {
    if (!module.target.has_agprs || module.target.has_separate_agprs || !shares_functions(module)) return;
    for (Definition& definition : module.definitions) {
        Function& fn = *definition.function;
        bool calls = !definition.callees.empty() || definition.has_indirect_calls;
        if (!fn.limits.agprs_allowed || (is_entry_point(fn.convention) && !calls)) continue;
        unsigned half =
            max_vgprs_for_waves(fn.target, waves_for_workgroup(fn.target, fn.limits.max_workgroup_size)) / 2;
        if (fn.limits.vgprs == 0 || fn.limits.vgprs > half) fn.limits.vgprs = half;
    }
}

} // namespace

Lowering::Lowering(const hir::Module& source, Module& module, bool is_linked, const TargetOf& target_of)
    : facts(new ModuleFacts{source, module, find_references(source)}) {
    check_module_requests(source);
    module.source_name = source.source_name;
    if (module.os == OperatingSystem::hsa) module.code_object_version = code_object_version(source);
    module.metadata = describe_module(source);
    lower_globals(*facts);
    scan_calls(*facts);
    if (module.options.optimisation_level != 0) find_uniform_parameters(*facts);
    lay_out_lds(*facts, is_linked);
    number_locations(*facts);
    for (SymbolId symbol : facts->functions.ids())
        if (const FunctionRef function = facts->functions[symbol].source)
            module.definitions.push_back(declare_definition(*facts, symbol, target_of(function)));
    leave_room_for_agprs(module);
}

Lowering::~Lowering() = default;

void Lowering::lower_body(Definition& definition, IsForOtherChips is_for_other_chips) const {
    swell::lower_body(*facts, definition, is_for_other_chips);
}

} // namespace swell

#include "import/import.h"

#include "import/module_facts.h"

#include <llvm/IR/Constants.h>

namespace swell {
namespace {

unsigned code_object_version(const llvm::Module& source) {
    auto* flag =
        llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(source.getModuleFlag("amdhsa_code_object_version"));
    uint64_t version = flag ? flag->getLimitedValue() / 100 : 6;
    if (version < 4 || version > 6) fail_unsupported("code object version " + std::to_string(version));
    return version;
}

Definition import_definition(ModuleFacts& facts, SymbolId symbol) {
    const FunctionFacts& known = facts.functions[symbol];
    Definition definition{std::make_unique<Function>(), known.callees, known.has_indirect_calls};
    Function& fn = *definition.function;
    fn.name = facts.module.symbols[symbol].name;
    fn.symbol = symbol;
    fn.module = &facts.module;
    fn.target = facts.module.target;
    fn.lds_bytes = known.lds_bytes;
    try {
        import_attributes(*known.source, fn);
        if (fn.convention == Convention::kernel)
            definition.kernel = describe_kernel(*known.source, known, facts.module);
        import_body(facts, *known.source, definition);
    } catch (Error& error) {
        error.function = fn.name;
        throw;
    }
    return definition;
}

} // namespace

void import_module(const llvm::Module& source, Module& module) {
    module.source_name = source.getSourceFileName();
    if (module.os == OperatingSystem::hsa) module.code_object_version = code_object_version(source);
    module.metadata = describe_module(source);
    ModuleFacts facts(source, module);
    import_globals(facts);
    scan_calls(facts);
    if (module.options.optimisation_level != 0) find_uniform_parameters(facts);
    lay_out_lds(facts);
    for (SymbolId symbol : facts.functions.ids())
        if (facts.functions[symbol].source) module.definitions.push_back(import_definition(facts, symbol));
}

} // namespace swell

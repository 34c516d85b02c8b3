// What the importer works out about the whole module before it translates any function.
#pragma once

#include "ir/module.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace swell {

// LLVM's address spaces that AddressSpace has no name for.
namespace llvm_space {
constexpr unsigned region = 2, constant32 = 6, fat_buffer = 7, strided_buffer = 9;
} // namespace llvm_space

inline bool is_space(unsigned number, AddressSpace space) {
    return number == static_cast<unsigned>(space);
}

using LdsAddresses = llvm::DenseMap<const llvm::GlobalVariable*, uint32_t>;

struct FunctionFacts {
    const llvm::Function* source = nullptr; // null unless the module defines it
    uint32_t inputs = 0;                    // its own and its callees'
    uint32_t instruction_count = 0;
    std::vector<SymbolId> callees;
    bool has_indirect_calls = false;
    bool has_flat_stack_addresses = false; // it casts a private pointer to a flat one
    bool has_required_tail_calls = false;
    bool is_reached = true;              // from some entry point; worked out only if there are LDS variables
    bool has_private_convention = false; // every caller is known, and compiled with it
    uint64_t uniform_parameters = 0;     // of such a function, a bit for each

    bool is_uniform_parameter(unsigned index) const { return index < 64 && (uniform_parameters >> index & 1) != 0; }

    // Entry points only.
    uint32_t lds_bytes = 0;
    bool uses_dynamic_lds = false;
    LdsAddresses lds_addresses; // of variables that no other kind of function names
};

struct ModuleFacts {
    ModuleFacts(const llvm::Module& input, Module& output)
        : source(input), layout(input.getDataLayout()), module(output),
          noclobber_kind(input.getMDKindID("amdgpu.noclobber")) {}

    const llvm::Module& source;
    const llvm::DataLayout& layout;
    Module& module;
    unsigned noclobber_kind;
    llvm::DenseMap<const llvm::GlobalValue*, SymbolId> symbols;
    IdVector<SymbolId, FunctionFacts> functions;
    LdsAddresses shared_lds_addresses; // the same in every entry point
    llvm::DenseMap<const llvm::MDNode*, uint32_t> locations, files;
    uint64_t large_value_elements = 0;
    llvm::DenseMap<const llvm::Type*, std::vector<uint32_t>> first_parts; // of a structure's members, then its end

    // Fails for a global that has no address in global memory.
    SymbolId symbol_of(const llvm::GlobalValue& global) const;
    const FunctionFacts& facts_of(const llvm::Function& function) const { return functions[symbol_of(function)]; }
};

// ---- globals.cpp
// Fills Module::symbols, with the data of the variables.
void import_globals(ModuleFacts& facts);

// ---- call_graph.cpp
// Finds each function's callees and the implicit inputs that it needs.
void scan_calls(ModuleFacts& facts);
// The function that a call names, through any alias, or null if it is indirect.
const llvm::Function* direct_callee(const llvm::CallBase& call);
// The implicit inputs that the callee may read.
uint32_t inputs_of_call(const ModuleFacts& facts, const llvm::CallBase& call);
// Those that no amdgpu-no-* attribute of the function says it does without.
uint32_t inputs_not_ruled_out(const llvm::Function& function);
// The implicit input that an intrinsic reads, or 0.
uint32_t input_of_intrinsic(llvm::Intrinsic::ID intrinsic);

// ---- refusals.cpp
// Each fails for an attribute, metadata or an operand bundle that swell would otherwise pass over, and should not.
void check_module_requests(const llvm::Module& source);
void check_function_requests(const llvm::Function& function);
void check_call_requests(const llvm::CallBase& call);

// ---- large_values.cpp
// Whether an insertelement or insertvalue is the last to read the result of another, and so may change it in place.
bool continues_insertions(const llvm::User& insert);
// Adds an instruction's or an argument's elements to the module's count, and fails past the limit.
void count_large_values(ModuleFacts& facts, const llvm::Value& value);

// ---- uniform_parameters.cpp
void find_uniform_parameters(ModuleFacts& facts);

// ---- lds_layout.cpp
// Gives each LDS variable its address, and each entry point its LDS size. Needs the call graph.
void lay_out_lds(ModuleFacts& facts, bool is_linked);

// ---- attributes.cpp
Convention convention_of(llvm::CallingConv::ID convention);
// Sets the convention, the limits and the float mode.
void import_attributes(const llvm::Function& source, Function& fn);
// Entry `index` of an attribute that is a list of numbers.
uint64_t numeric_attribute(const llvm::Function& function, llvm::StringRef name, uint64_t otherwise,
                           unsigned index = 0);
// The numbers in a node of the function's metadata, if it has the node.
std::vector<uint32_t> numeric_metadata(const llvm::Function& function, llvm::StringRef name);

// ---- kernel_metadata.cpp
// Lays out a kernel's arguments, the explicit ones first, and describes it for the metadata.
KernelInfo describe_kernel(const llvm::Function& kernel, const FunctionFacts& facts, const Module& module);
// Where the hidden arguments start.
uint32_t hidden_arguments_offset(const llvm::Function& kernel, const KernelInfo& info, OperatingSystem os);
ModuleMetadata describe_module(const llvm::Module& source);

// ---- function_body.cpp
void import_body(ModuleFacts& facts, const llvm::Function& source, Definition& definition);

} // namespace swell

#pragma once

#include "ir/module.h"

#include <functional>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace swell {

using TargetOf = std::function<const Target&(const llvm::Function& definition)>;

// Translates an LLVM module, which it leaves as it is. If the output `is_linked`, no other code can call its hidden
// functions.
// Needs:      a verified module; Module::options, target and os.
// Guarantees: everything else in `module`, with each function at Stage::generic, on legal types only, and with its
//             arguments and results where the calling convention puts them.
void import_module(const llvm::Module& source, Module& module, bool is_linked, const TargetOf& target_of);

} // namespace swell

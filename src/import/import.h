#pragma once

#include "ir/module.h"

namespace llvm {
class Module;
}

namespace swell {

// Translates an LLVM module, which it leaves as it is.
// Needs:      a verified module; Module::options, target and os.
// Guarantees: everything else in `module`, with each function at Stage::generic, on legal types only, and with its
//             arguments and results where the calling convention puts them.
void import_module(const llvm::Module& source, Module& module);

} // namespace swell

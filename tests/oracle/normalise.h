#pragma once

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace oracle {

// The module's text, without what hir drops by design. Each instruction's source location is spelled out beside it.
// The module is spoiled.
std::string normal_text(llvm::Module& module);

} // namespace oracle

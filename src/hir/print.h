// LLVM 22's text. Values and blocks are numbered; only arguments keep their names.
#pragma once

#include "hir/ref.h"

#include <string>

namespace swell::hir {

// Needs a verified module. Fails with Status::unsupported if the text would pass 1 GiB.
std::string print_module(const Module& module);

// For messages: these are cut short, and take IR that is not verified.
std::string describe(const Type* type);
std::string describe(Ref node);

} // namespace swell::hir

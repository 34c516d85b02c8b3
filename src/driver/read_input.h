#pragma once

#include "hir/module.h"

#include <string>

namespace swell {

// Reads text or bitcode into an empty module, which is not verified yet. A non-empty `triple` replaces the module's.
void read_input(std::string_view bytes, const std::string& triple, hir::Module& module);

} // namespace swell

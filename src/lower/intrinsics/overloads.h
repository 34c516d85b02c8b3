#pragma once

#include "hir/ref.h"

namespace swell {

// LLVM lets many intrinsics be overloaded with types that no instruction has.
bool has_usable_overloads(hir::Ref call);

} // namespace swell

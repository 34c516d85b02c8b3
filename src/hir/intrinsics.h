// The intrinsics that swell knows.
#pragma once

#include <cstdint>
#include <string_view>

namespace swell::hir {

// Named as in LLVM, with underscores for dots and without "llvm.".
enum class Intrinsic : uint16_t {
    none,    // an ordinary function
    unknown, // any other name that starts with "llvm."
};

struct IntrinsicName {
    Intrinsic intrinsic = Intrinsic::none;
    std::string_view base; // the start of the name, without the suffix that names its types
};

IntrinsicName find_intrinsic(std::string_view function_name);

} // namespace swell::hir

// The intrinsics that swell knows.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace swell::hir {

// Named as in LLVM, with underscores for dots and without "llvm.".
enum class Intrinsic : uint16_t {
    none,    // an ordinary function
    unknown, // any other name that starts with "llvm."
#define INTRINSIC(name, ...) name,
#include "hir/intrinsics.def"
#undef INTRINSIC
};

enum class Effects : uint8_t {
    pure,
    convergent, // touches no memory, but depends on which lanes run it
    reads,      // only reads memory
    acts,       // may do anything
};

struct IntrinsicName {
    Intrinsic intrinsic = Intrinsic::none;
    std::string_view base; // the start of the name, without the suffix that names its types; all of an unknown one
};

IntrinsicName find_intrinsic(std::string_view function_name);

// In the notation of intrinsics.def. Not for `none` or `unknown`.
std::string signature_of(IntrinsicName name);

Effects effects_of(Intrinsic intrinsic);

inline bool is_pure(Intrinsic intrinsic) {
    return effects_of(intrinsic) == Effects::pure;
}

constexpr bool is_target_intrinsic(Intrinsic intrinsic) {
    return intrinsic >= Intrinsic::amdgcn_buffer_access;
}

} // namespace swell::hir

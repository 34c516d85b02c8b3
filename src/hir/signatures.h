// The notation in which intrinsics.def gives signatures.
#pragma once

#include "hir/types.h"

#include <optional>
#include <string>

namespace swell::hir {

struct SignatureMatch {
    uint32_t immediates = 0; // a bit for each parameter
    uint32_t below_four = 0; // those immediates that choose a byte
};

// Nothing if the function's type does not fit the signature.
std::optional<SignatureMatch> match_signature(std::string_view signature, const Type& function);

// As in the names of intrinsics: "v4f32". Empty for what is not a number, a pointer or a vector.
std::string mangled(const Type& type);
// The types of the overloads, each after a dot. Empty if the function's type does not fit.
std::string type_suffix(std::string_view signature, const Type& function);

} // namespace swell::hir

#pragma once

#include <cstdint>

namespace swell {

// The floating-point ones are in the order of LLVM's, whose bits mean equal, greater, less and unordered.
enum class Predicate : uint8_t {
    never,
    oeq,
    ogt,
    oge,
    olt,
    ole,
    one,
    ord,
    uno,
    ueq,
    fugt,
    fuge,
    fult,
    fule,
    une,
    always,
    eq,
    ne,
    ugt,
    uge,
    ult,
    ule,
    sgt,
    sge,
    slt,
    sle,
};

} // namespace swell

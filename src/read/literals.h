// The numbers of LLVM's text.
#pragma once

#include "hir/module.h"

namespace swell::read {

// Decimal, or hexadecimal after "u0x" or "s0x". It is truncated or extended to fill `words`, the lowest first.
void read_integer(std::string_view literal, std::span<uint64_t> words);

// Any spelling from LLVM 15 on. Fails with Status::invalid_input unless it is a number of the floating-point type.
hir::Value read_float(std::string_view literal, const hir::Type* type, hir::Module& module);

// -1 for any other character.
constexpr int hex_digit(char letter) {
    if (letter >= '0' && letter <= '9') return letter - '0';
    const int lower = letter | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

} // namespace swell::read

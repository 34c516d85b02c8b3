// What integer operations give for constants. Every level of the compiler folds with these.
#pragma once

#include "support/predicate.h"
#include "target/opcodes.h"

#include <optional>

namespace swell {

// For a generic operation on integers of `bits` bits, which are zero-extended, as the result is. Nothing for any other.
std::optional<uint64_t> evaluate(Op op, unsigned bits, uint64_t a, uint64_t b = 0, uint64_t c = 0);

// For an integer predicate.
bool holds(Predicate predicate, unsigned bits, uint64_t a, uint64_t b);

enum class Shortcut : uint8_t { none, first, second };

// Which source the result equals whatever the other is, given those that are constant.
Shortcut find_shortcut(Op op, unsigned bits, std::optional<uint64_t> a, std::optional<uint64_t> b);

} // namespace swell

#pragma once

#include "ir/operand.h"
#include "target/evaluate.h"

namespace swell {

// The result of an integer operation of `bits` bits on two sources, if its constants leave nothing to compute; or none.
inline Operand fold_constants(Op op, unsigned bits, const Operand& a, const Operand& b) {
    auto constant = [](const Operand& source) {
        return source.is_constant() ? std::optional(source.bits) : std::nullopt;
    };
    if (a.is_constant() && b.is_constant())
        if (const auto result = evaluate(op, bits, a.bits, b.bits)) return Operand::constant(*result, a.width);
    const Shortcut shortcut = find_shortcut(op, bits, constant(a), constant(b));
    return shortcut == Shortcut::first ? a : shortcut == Shortcut::second ? b : Operand();
}

} // namespace swell

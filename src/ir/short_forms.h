#pragma once

#include "ir/instr.h"

#include <algorithm>

namespace swell {

// In gfx11's VOP1, VOP2 and VOPC forms, the top bit of a 16-bit operand's register number chooses the high half.
// So such an instruction on physical registers must take the VOP3 form if it names v128 or above.
inline bool outreaches_short_form(const Target& target, const Instr& instr) {
    if (target.family != Family::gfx11) return false;
    auto is_half = [](const OperandSpec& spec) { return spec.type == Type::f16 || spec.type == Type::i16; };
    auto is_far = [](const Operand& operand) { return operand.is_reg() && operand.reg >= vgpr(128); };
    const OpInfo& info = instr.info();
    bool has_halves = is_half(info.defs[0]) || is_half(info.uses[0]) || instr.op == Op::v_sat_pk_u8_i16;
    return has_halves && (std::ranges::any_of(instr.defs(), is_far) || std::ranges::any_of(instr.uses(), is_far));
}

} // namespace swell

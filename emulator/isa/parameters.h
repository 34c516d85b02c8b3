// The vertex attributes that a pixel shader finds in LDS, through M0.
#pragma once

#include "machine/wave.h"

namespace emu {

struct Parameter {
    enum Term : u8 { p0, p10, p20 };

    static Parameter of(const Operand& operand) { return std::bit_cast<Parameter>(operand.as_32); }
    Operand as_operand() const { return {.kind = Operand::parameter, .as_32 = std::bit_cast<u32>(*this)}; }

    u16 attribute;
    u8 channel;
    Term term;
};

// Of the primitive to which the lane's quad belongs.
inline u32 read_parameter(const Wave& wave, Parameter parameter, unsigned lane) {
    const u32 m0 = wave.s[reg::m0];
    const u32 later_primitives = field(m0, 16, wave.lanes / 4 - 1);
    const u32 primitive = std::popcount(field(later_primitives, 0, lane / 4));
    const u32 record = parameter.attribute * (1 + std::popcount(later_primitives)) + primitive;
    u32 value = 0;
    const u64 address = field(m0, 0, 16) + 4 * (12 * record + 4 * parameter.term + parameter.channel);
    wave.workgroup.lds.check_load(address, 4, lane);
    std::memcpy(&value, &wave.workgroup.lds.bytes[address], 4);
    return value;
}

} // namespace emu

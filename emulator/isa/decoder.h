#pragma once

#include "isa/disassembler.h"
#include "machine/instruction.h"

namespace emu {

class Decoder {
public:
    Decoder(const Chip& chip, unsigned lanes);

    // Faults on anything that is not a legal instruction of the chip. `inst.text` is set as soon as it is known.
    void decode(std::span<const u8> code, u64 address, Instruction& inst) const;

private:
    void bind(std::string_view text, Instruction& inst) const;
    void bind_dual(std::string_view first, std::string_view second, Instruction& inst) const;

    const Chip& chip_;
    unsigned lanes_;
    Disassembler disassembler_;
};

} // namespace emu

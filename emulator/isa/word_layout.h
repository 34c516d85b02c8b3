// What an instruction's format alone says of it. That is only a guess, which spares LLVM's disassembler most of its
// work.
#pragma once

#include "base/chip.h"

#include <array>
#include <optional>

namespace emu {

class WordLayout {
public:
    // `words` are the first eight bytes.
    WordLayout(u64 words, Isa isa);

    // The words with fixed numbers in place of those of their VGPRs, as many instructions have them in common.
    u64 with_stand_ins() const;
    // Turns the text of those words into that of the real ones. Fails if it lacks a stand-in, which was then no VGPR.
    std::optional<std::string> without_stand_ins(const std::string& text) const;
    bool has_stand_ins() const { return size_bytes != 0 && field_count_ != 0; }

    unsigned size_bytes = 0; // zero if it is not known; too few for an opcode that always has a constant
    bool has_literal = false;

private:
    // The bits of a VGPR's number that cannot change what the instruction is, or whether it is legal.
    struct Field {
        u8 first; // where bit 0 of the number would be
        u8 mask;
    };

    void read_short_vector(Isa isa);
    void read_scalar();
    void read_long_vector(Isa isa);
    void read_dual();
    void read_access(Isa isa);
    void add_register(unsigned first, u8 mask);
    void add_source(unsigned first, u8 mask);
    // For a field that LLVM may decode as it does a source, although it is none.
    void distrust(unsigned first);

    u64 words_;
    u8 usual_mask_;
    bool is_longer_ = false; // than its format, and not just by a literal
    unsigned field_count_ = 0;
    std::array<Field, 6> fields_{};
};

} // namespace emu

// Reads the disassembler's text. The text is the only interface of LLVM's that is public and the same for every chip.
#pragma once

#include "machine/instruction.h"

#include <optional>
#include <string_view>

namespace emu {

// Points into the text that it was parsed from.
class Syntax {
public:
    explicit Syntax(std::string_view text);

    bool has(std::string_view name) const { return value(name).has_value(); }
    // What follows the name in `name:value` or `name(value)`; empty for a bare name.
    std::optional<std::string_view> value(std::string_view name) const;
    i64 number(std::string_view name, i64 fallback = 0) const;
    // The numbers in `name:[1,2,3]`.
    std::vector<i64> list(std::string_view name) const;
    // A list of ones and zeros as a mask, with the first in bit 0.
    u8 mask(std::string_view name, u8 fallback = 0) const;

    std::string_view mnemonic; // without the encoding's suffix
    bool is_sdwa = false;
    bool is_dpp = false;
    std::vector<Operand> operands;

private:
    void add_token(std::string_view token);

    std::vector<std::pair<std::string_view, std::string_view>> modifiers_;
};

// Splits at spaces and commas outside brackets.
std::vector<std::string_view> split_words(std::string_view text);

} // namespace emu

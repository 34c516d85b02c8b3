#pragma once

#include "select/use_counts.h"

#include <array>
#include <optional>

namespace swell {

// Any bitwise function of three sources. Bit 4a + 2b + c of `truth` is its result for the bits a, b and c.
struct BitTable {
    std::array<Operand, 3> sources;
    uint8_t truth = 0;
};

// The function that a bitwise instruction computes together with one that feeds only it, if they have at most three
// sources between them.
std::optional<BitTable> match_bit_table(const UseCounts& uses, const Instr& instr);

} // namespace swell

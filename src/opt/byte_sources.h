#pragma once

#include "opt/rewriter.h"

#include <array>

namespace swell {

// One byte of a 32-bit value, or zero if there is no value.
struct ByteSource {
    ValueId value;
    uint8_t byte = 0;
};

struct ByteShuffle {
    std::array<ByteSource, 4> bytes;
    unsigned instructions = 0; // how many would be needless if the bytes were taken from their sources
};

enum class Reach : uint8_t { through_merges, to_merges };

// Follows the bytes of a 32-bit result back through shifts, masks and merges, as far as they stay whole.
// If the instruction is none of those, they are its own, and no instruction is counted.
ByteShuffle trace_bytes(const Rewriter& rw, const Instr& instr, Reach reach = Reach::through_merges);

} // namespace swell

// Where an instruction comes from, by the code object's debug information.
#pragma once

#include "base/bits.h"

#include <span>
#include <string>
#include <vector>

namespace emu {

struct SourcePlace {
    std::string function; // empty if unknown
    std::string file;
    u32 line;
};

// The place itself, then the calls at which it was inlined. Empty if the file does not say.
std::vector<SourcePlace> source_places(std::span<const u8> file, u64 offset);

} // namespace emu

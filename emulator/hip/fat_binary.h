// Finds the code object for a device in what a compiler has packed for several.
#pragma once

#include "base/chip.h"

#include <vector>

namespace emu::hip {

// HIP is given only where an image starts.
std::span<const u8> of_unknown_size(const void* start);

// The image is an ELF file or one of clang's offload bundles, which may be compressed.
std::vector<u8> code_object_for(const Target& device, std::span<const u8> image);

// Fails unless code for `code` runs on `device`.
void check_target(const Target& device, const Target& code);

} // namespace emu::hip

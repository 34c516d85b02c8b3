// Builds the descriptors that a runtime or a graphics driver would.
#pragma once

#include "run/cases.h"
#include "run/json_reader.h"

namespace emu {

struct ImageDescription {
    DescriptorMaker descriptor;
    u64 size_bytes;
};

// These are RDNA's, from a case file. The base address, which is not known yet, is left zero.
DescriptorMaker buffer_descriptor(u32 size_bytes, u32 stride_bytes);
ImageDescription read_image_descriptor(const JsonNode& node);
DescriptorMaker read_sampler_descriptor(const JsonNode& node);

// The private segment buffer of a chip without architected scratch, before the wave's offset is added.
std::array<u32, 4> scratch_descriptor(const Chip& chip, unsigned lanes);

} // namespace emu

// Builds RDNA3 descriptors from a case file. The base address, which is not known yet, is left zero.
#pragma once

#include "run/json_reader.h"

namespace emu {

struct ImageDescription {
    std::vector<u8> descriptor;
    u64 size_bytes;
};

std::vector<u8> buffer_descriptor(u32 size_bytes, u32 stride_bytes);
ImageDescription read_image_descriptor(const JsonNode& node);
std::vector<u8> read_sampler_descriptor(const JsonNode& node);

} // namespace emu

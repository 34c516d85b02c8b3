// What the hardware needs to launch an entry point.
#pragma once

#include "object/resources.h"

#include <array>

namespace swell {

constexpr unsigned descriptor_bytes = 64;
constexpr unsigned descriptor_entry_offset = 16; // where it holds the distance to the code

struct DescriptorField {
    const char* directive; // without ".amdhsa_"; null if the assembler works the field out
    uint64_t value;
    int word = -1; // -1 if it is only a directive
    unsigned shift = 0;
};

std::vector<DescriptorField> descriptor_fields(const Definition& definition, const Resources& resources,
                                               size_t code_bytes);
std::array<uint32_t, descriptor_bytes / 4> pack_descriptor(const std::vector<DescriptorField>& fields);

// For Mesa, a kernel has no descriptor: its code starts with this many words of an amd_kernel_code_t.
constexpr unsigned code_header_words = 64;
bool has_code_header(const Function& fn);
std::array<uint32_t, code_header_words> code_header(const Definition& definition, const Resources& resources);

// The pairs of register address and value that Mesa reads from .AMDGPU.config.
std::vector<uint32_t> shader_config(const Definition& definition, const Resources& resources);

} // namespace swell

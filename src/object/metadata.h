#pragma once

#include "object/resources.h"

#include <span>

namespace swell {

enum class MetadataForm : uint8_t { message_pack, yaml };

// What the runtime reads of each kernel. `resources` has one entry per definition.
std::string write_metadata(const Module& module, std::span<const Resources> resources, MetadataForm form);

// As in "amdgcn-amd-amdhsa--gfx942:xnack-".
std::string full_target_id(const Module& module);

} // namespace swell

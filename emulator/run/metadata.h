#pragma once

#include "run/code_object.h"

namespace emu {

// Reads the MessagePack of an NT_AMDGPU_METADATA note.
std::vector<KernelInfo> parse_metadata(std::string_view note);

} // namespace emu
